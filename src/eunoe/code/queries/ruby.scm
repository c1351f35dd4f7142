(class name: (_) @name) @class
(module name: (_) @name) @type
(method name: (_) @name) @function
(singleton_method name: (_) @name) @function
(assignment left: (constant) @name right: (_) @value) @constant

(call
  method: (identifier) @_is
  arguments: (argument_list (string) @module .)
  (#any-of? @_is "require" "require_relative" "load" "autoload"))

(call method: (identifier) @use)
(body_statement (identifier) @use) ; a call without brackets
(constant) @use
