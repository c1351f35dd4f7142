; A declarator's name lies at the bottom of any number of pointers, arrays and brackets.
(function_definition declarator: (_) @declarator) @function
(struct_specifier name: (_) @name body: (_)) @type
(union_specifier name: (_) @name body: (_)) @type
(enum_specifier name: (_) @name body: (_)) @type
(type_definition declarator: (_) @declarator) @type
(enumerator name: (_) @name value: (_)? @value) @constant
(preproc_def name: (_) @name value: (_) @value) @constant
(preproc_function_def name: (_) @name) @function
(declaration declarator: (init_declarator declarator: (_) @declarator value: (_) @value)) @variable
(declaration
  declarator: [(function_declarator) (pointer_declarator declarator: (function_declarator))] @declarator) @prototype

(preproc_include path: (_) @module)

(call_expression function: [(identifier) @use (field_expression field: (_) @use)])
(type_identifier) @use
