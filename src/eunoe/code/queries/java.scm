(class_declaration name: (_) @name) @class
(record_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(annotation_type_declaration name: (_) @name) @type
(method_declaration name: (_) @name) @function
(constructor_declaration name: (_) @name) @function
(enum_constant name: (_) @name arguments: (_)? @value) @constant
(field_declaration declarator: (variable_declarator name: (_) @name value: (_)? @value)) @variable
(constant_declaration declarator: (variable_declarator name: (_) @name value: (_) @value)) @constant

(import_declaration [(scoped_identifier) (identifier)] @module (asterisk)? @imported)

(method_invocation name: (_) @use)
(method_invocation object: (identifier) @use)
(field_access object: (identifier) @use)
(method_reference (identifier) @use)
(marker_annotation name: (identifier) @use)
(annotation name: (identifier) @use)
(type_identifier) @use
