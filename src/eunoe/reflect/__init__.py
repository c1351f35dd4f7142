"""Learning from conversations. A model proposes edits as data; code checks their evidence and makes them.

Hooks fill `memories.reflection_queue`. `runner` then goes through `turns`, `model_prompt`, `evidence` and `apply`.
"""
