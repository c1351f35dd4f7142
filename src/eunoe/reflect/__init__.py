"""Learning from conversations. A model proposes edits as data; code checks their evidence and makes them.

`schedule` is the hook's part. A run, in `running`, goes through `turns`, `briefs`, `evidence` and `applying`.
"""
