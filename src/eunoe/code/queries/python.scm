(decorated_definition) @wrapper
(function_definition name: (_) @name) @function
(class_definition name: (_) @name) @class
(type_alias_statement left: (type [(identifier) @name (generic_type (identifier) @name)])) @type
(assignment left: (identifier) @name right: (_)? @value) @variable

(import_statement name: [(dotted_name) @module (aliased_import name: (_) @module alias: (_) @alias)])
(import_from_statement
  module_name: (_) @module
  name: [(dotted_name) @imported (aliased_import name: (_) @imported alias: (_) @alias)])
(import_from_statement module_name: (_) @module (wildcard_import) @imported)

(call function: [(identifier) @use (attribute attribute: (_) @use)])
(decorator [(identifier) @use (attribute attribute: (_) @use)])
(class_definition superclasses: (argument_list [(identifier) @use (attribute attribute: (_) @use)]))
(type [(identifier) @use (attribute attribute: (_) @use)])
