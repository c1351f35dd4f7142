"""Learning from conversations. A model proposes edits as data; code checks their evidence and makes them.

`schedule` is the hook's part. `runner` then goes through `turns`, `model_prompt`, `evidence` and `apply`.
"""
