(class name: (_) @name) @class
(module name: (_) @name) @type
(method name: (_) @name) @function
(singleton_method name: (_) @name) @function
(alias name: (_) @name) @function
((call method: (identifier) @_is arguments: (argument_list . (simple_symbol) @name)) @function
  (#any-of? @_is "alias_method" "define_method"))
(call
  method: (identifier) @_is
  arguments: (argument_list (simple_symbol) @name @function)
  (#any-of? @_is "attr_reader" "attr_writer" "attr_accessor"))
(assignment left: (constant) @name right: (_) @value) @constant

(call
  method: (identifier) @_is
  arguments: (argument_list (string) @module .)
  (#any-of? @_is "require" "require_relative" "load" "autoload"))

(call method: (identifier) @use)
(body_statement (identifier) @use) ; a call without brackets
(constant) @use
