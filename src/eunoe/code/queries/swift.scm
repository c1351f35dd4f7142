(class_declaration name: (type_identifier) @name) @class
(class_declaration name: (user_type) @name) @scope ; an extension
(protocol_declaration name: (_) @name) @type
(typealias_declaration name: (type_identifier) @name) @type
(function_declaration name: (simple_identifier) @name) @function
(protocol_function_declaration name: (simple_identifier) @name) @function
(init_declaration "init" @name) @function
(deinit_declaration "deinit" @name) @function
(subscript_declaration "subscript" @name) @function
(enum_entry name: (simple_identifier) @name) @constant
(property_declaration name: (pattern (simple_identifier) @name) value: (_)? @value) @variable

(import_declaration (identifier) @module)

(call_expression . (simple_identifier) @use)
(navigation_expression target: (simple_identifier) @use)
(navigation_suffix suffix: (simple_identifier) @use)
(type_identifier) @use
