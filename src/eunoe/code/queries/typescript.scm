(abstract_class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @type
(type_alias_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(enum_assignment name: (_) @name value: (_) @value) @constant
(internal_module name: (_) @name) @namespace
(function_signature name: (_) @name) @function
(method_signature name: (property_identifier) @name) @function
(abstract_method_signature name: (_) @name) @function
(public_field_definition name: (_) @name value: (_)? @value) @variable

(import_require_clause (identifier) @alias source: (_) @module)

(extends_clause value: [(identifier) @use (member_expression property: (_) @use)])
(type_identifier) @use
