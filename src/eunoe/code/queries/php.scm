(class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @type
(trait_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(function_definition name: (_) @name) @function
(method_declaration name: (_) @name) @function
(const_element . (name) @name (_) @value) @constant
(enum_case name: (_) @name value: (_)? @value) @constant
(property_element name: (variable_name (name) @name) default_value: (_)? @value) @variable
((function_call_expression
  function: (name) @_is
  arguments: (arguments . (argument (_ (string_content) @name)) . (argument) @value)) @constant
  (#eq? @_is "define"))

(namespace_use_declaration (namespace_use_clause . [(qualified_name) (name)] @module alias: (_)? @alias))
(namespace_use_declaration
  (namespace_name) @module
  (namespace_use_group (namespace_use_clause . (_) @imported alias: (_)? @alias)))
(require_expression (_) @module)
(require_once_expression (_) @module)
(include_expression (_) @module)
(include_once_expression (_) @module)

(function_call_expression function: (name) @use)
(member_call_expression name: (name) @use)
(nullsafe_member_call_expression name: (name) @use)
(scoped_call_expression name: (name) @use)
(scoped_call_expression scope: (name) @use)
(class_constant_access_expression (name) @use)
(object_creation_expression (name) @use)
(qualified_name (name) @use)
(named_type (name) @use)
(base_clause (name) @use)
(class_interface_clause (name) @use)
(use_declaration (name) @use)
