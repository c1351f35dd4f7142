(function_declaration name: (_) @name) @function
(method_declaration receiver: (parameter_list (parameter_declaration type: (_) @owner)) name: (_) @name) @function
(method_elem name: (_) @name) @function
(type_spec name: (_) @name) @type
(type_alias name: (_) @name) @type
(const_spec name: (identifier) @name value: (_)? @value) @constant
(var_spec name: (identifier) @name value: (_)? @value) @variable

(import_spec name: (_)? @alias path: (_) @module)

(call_expression function: [(identifier) @use (selector_expression field: (_) @use)])
(type_identifier) @use
