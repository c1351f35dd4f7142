; What JavaScript and TypeScript have in common.
(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(class_declaration name: (_) @name) @class
(method_definition name: [(property_identifier) (private_property_identifier)] @name) @function
(variable_declarator name: (identifier) @name value: (_)? @value) @variable
(pair key: (property_identifier) @name value: [(arrow_function) (function_expression)]) @function
(assignment_expression
  left: (member_expression object: (_) @owner property: (_) @name)
  right: [(arrow_function) (function_expression)]) @function
(assignment_expression left: (member_expression) right: (function_expression name: (_) @name)) @function
((assignment_expression left: (member_expression object: (_) @_is property: (_) @name) right: (_) @value) @variable
  (#any-of? @_is "exports" "module.exports")
  (#not-match? @value "^[A-Za-z_$][A-Za-z0-9_$]*$")) ; which only hands on what is defined elsewhere
(export_statement value: (_ [(function_expression name: (_) @name) (class name: (_) @name)] @function))

(import_statement source: (_) @module)
(import_statement (import_clause [(identifier) @alias (namespace_import (identifier) @alias)]) source: (_) @module)
(import_statement
  (import_clause (named_imports (import_specifier name: (_) @imported alias: (_)? @alias)))
  source: (_) @module)
(export_statement "*" @imported source: (_) @module)
(export_statement (namespace_export (_) @alias) source: (_) @module)
(export_statement (export_clause (export_specifier name: (_) @imported alias: (_)? @alias)) source: (_) @module)
(call_expression function: (import) arguments: (arguments . (string) @module))
(call_expression function: (identifier) @_is arguments: (arguments . (string) @module) (#eq? @_is "require"))
(variable_declarator
  name: [(identifier) @alias (object_pattern (shorthand_property_identifier_pattern) @imported)]
  value: (call_expression function: (identifier) @_is arguments: (arguments . (string) @module))
  (#eq? @_is "require"))
(variable_declarator
  name: (object_pattern (pair_pattern key: (property_identifier) @imported value: (identifier) @alias))
  value: (call_expression function: (identifier) @_is arguments: (arguments . (string) @module))
  (#eq? @_is "require"))

(call_expression function: [(identifier) @use (member_expression property: (_) @use)])
(new_expression constructor: [(identifier) @use (member_expression property: (_) @use)])
(decorator (identifier) @use)
