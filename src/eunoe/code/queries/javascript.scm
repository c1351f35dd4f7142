(field_definition property: (_) @name value: (_)? @value) @variable
(class_heritage [(identifier) @use (member_expression property: (_) @use)])
