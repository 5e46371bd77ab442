(class_declaration name: (name) @name) @definition.class
(interface_declaration name: (name) @name) @definition.class
(trait_declaration name: (name) @name) @definition.class
(enum_declaration name: (name) @name) @definition.class
(function_definition name: (name) @name) @definition.function
(method_declaration name: (name) @name) @definition.function
(const_element . (name) @binding)

(namespace_definition name: (namespace_name) @package)
(namespace_use_clause) @import
[(require_expression) (require_once_expression) (include_expression) (include_once_expression)] @import

(namespace_use_declaration (namespace_name) @label)
(argument name: (name) @label)
(enum_case name: (name) @label)

(base_clause (_) @inherits)
(class_interface_clause (_) @inherits)
(use_declaration [(name) (qualified_name)] @inherits)
(member_call_expression object: (variable_name) @references (#eq? @references "$this"))
[(name) (qualified_name) (relative_scope)] @references
