; Read after ecmascript.scm.
(abstract_class_declaration name: (_) @name) @definition.class
(interface_declaration name: (_) @name) @definition.class
(type_alias_declaration name: (_) @name) @definition.class
(enum_declaration name: (_) @name) @definition.class
(internal_module name: (_) @name) @definition.class
(function_signature name: (_) @name) @definition.function
(abstract_method_signature name: (_) @name) @definition.function

((comment) @import (#match? @import "^/// *<reference +path="))

(extends_clause value: (_) @inherits)
(implements_clause (_) @inherits)
(extends_type_clause type: (_) @inherits)
(type_identifier) @references

(as_expression . (parenthesized_expression [(arrow_function) (function_expression)])) @wrapper
(satisfies_expression . (parenthesized_expression [(arrow_function) (function_expression)])) @wrapper
