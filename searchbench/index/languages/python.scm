(class_definition name: (identifier) @name) @definition.class
(function_definition name: (identifier) @name) @definition.function
(decorated_definition definition: (class_definition)) @definition.class
(decorated_definition definition: (function_definition)) @definition.function

[(import_statement) (import_from_statement)] @import

(assignment left: (identifier) @binding)
(for_statement left: (identifier) @binding)
(for_in_clause left: (identifier) @binding)
(pattern_list (identifier) @binding)
(parameters (identifier) @binding)
(typed_parameter . (identifier) @binding)
(default_parameter name: (identifier) @binding)
(typed_default_parameter name: (identifier) @binding)

(class_definition superclasses: (argument_list [(identifier) (attribute) (subscript)] @inherits))
(primary_expression/identifier) @references
