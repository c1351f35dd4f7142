(function_item name: (_) @name) @function
(function_signature_item name: (_) @name) @function
(macro_definition name: (_) @name) @function
(struct_item name: (_) @name) @type
(enum_item name: (_) @name) @type
(union_item name: (_) @name) @type
(trait_item name: (_) @name) @type
(type_item name: (_) @name) @type
(associated_type name: (_) @name) @type
(enum_variant name: (_) @name value: (_)? @value) @constant
(impl_item type: (_) @name) @scope
(mod_item name: (_) @name body: (_)) @namespace
(const_item name: (_) @name value: (_)? @value) @constant
(static_item name: (_) @name value: (_)? @value) @constant

(use_declaration argument: (_) @module)
(mod_item name: (_) @module !body)

(call_expression function: [(identifier) @use (field_expression field: (_) @use)])
(generic_function function: [(identifier) @use (field_expression field: (_) @use)])
(scoped_identifier path: (identifier) @use)
(scoped_identifier name: (_) @use)
(macro_invocation macro: (identifier) @use)
(token_tree (identifier) @use . (token_tree)) ; a call among a macro's arguments, as in assert!(…)
(type_identifier) @use
