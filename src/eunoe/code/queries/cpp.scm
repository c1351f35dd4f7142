(template_declaration) @wrapper
(class_specifier name: (_) @name body: (_)) @class
(alias_declaration name: (_) @name) @type
(concept_definition name: (_) @name) @type
(namespace_definition name: (_) @name) @namespace
(field_declaration declarator: (field_identifier) @name default_value: (_) @value) @variable
(field_declaration
  declarator: [
    (function_declarator)
    (pointer_declarator declarator: (function_declarator))
    (reference_declarator (function_declarator))] @declarator) @prototype

(call_expression function: (template_function name: (_) @use))
(qualified_identifier name: (identifier) @use)
(namespace_identifier) @use
