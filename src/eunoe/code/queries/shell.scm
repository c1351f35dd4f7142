(function_definition name: (_) @name) @function
(variable_assignment name: (variable_name) @name value: (_)? @value) @variable

(command name: (command_name) @_is . argument: (_) @module (#any-of? @_is "source" "." "\\."))

(command_name (word) @use)
