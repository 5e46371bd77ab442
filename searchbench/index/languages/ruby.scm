(class name: (_) @name) @definition.class
(module name: (_) @name) @definition.class
(method name: (_) @name) @definition.function
(singleton_method name: (_) @name) @definition.function
(assignment left: (constant) @name) @definition.variable
[(block) (do_block)] @block

(call
  method: (identifier) @_loader
  arguments: (argument_list (string) @import .)
  (#any-of? @_loader "require" "require_relative" "autoload" "load"))

(assignment left: (identifier) @local)
(method_parameters (identifier) @local)
(block_parameters (identifier) @local)
(optional_parameter name: (identifier) @local)
(keyword_parameter name: (identifier) @local)

(superclass (_) @inherits)
(call
  !receiver
  method: (identifier) @_mixer
  arguments: (argument_list [(constant) (scope_resolution)] @inherits)
  (#any-of? @_mixer "include" "extend" "prepend"))
(call !receiver method: (identifier) @calls)
(scope_resolution !scope) @references
[(constant) (identifier) (self)] @references
