(class_declaration name: (_) @name) @class
(object_declaration name: (_) @name) @class
(type_alias type: (_) @name) @type
(function_declaration name: (_) @name) @function
(enum_entry (identifier) @name) @constant
(property_declaration (variable_declaration . (identifier) @name) (expression)? @value) @variable

(import (qualified_identifier) @module "*"? @imported (identifier)? @alias)

(call_expression . [(identifier) @use (navigation_expression (identifier) @use .)])
(navigation_expression . (identifier) @use)
(user_type (identifier) @use)
