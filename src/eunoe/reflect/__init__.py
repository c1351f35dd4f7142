"""Learning from conversations. A model proposes edits as data; code checks their evidence and makes them.

Hooks fill `memories.reflection_queue`. `runner` calls `unread_turns`, `model_prompt`, `approval_rules` and `apply`.
"""
