(class_definition name: (_) @name) @definition.class
(object_definition name: (_) @name) @definition.class
(trait_definition name: (_) @name) @definition.class
(enum_definition name: (_) @name) @definition.class
(type_definition name: (_) @name) @definition.class
(package_object name: (_) @name) @scope
(function_definition name: (_) @name) @definition.function
(function_declaration name: (_) @name) @definition.function
(given_definition name: (_) @name) @definition.variable
(compilation_unit [(val_definition pattern: (identifier) @name) (var_definition pattern: (identifier) @name)] @definition.variable)
[(lambda_expression) (case_clause)] @block

(package_clause name: (_) @package)
(import_declaration) @import

(val_definition pattern: (identifier) @local)
(var_definition pattern: (identifier) @local)
(parameter name: (identifier) @local)
(binding name: (identifier) @local)
(lambda_expression parameters: (identifier) @local)
(enumerator . (identifier) @local)
(case_class_pattern pattern: (identifier) @local)
(class_parameter name: (identifier) @label)
(type_parameters name: (identifier) @label)
(simple_enum_case name: (identifier) @label)
(arguments (assignment_expression left: (identifier) @label))

(extends_clause [(type_identifier) (generic_type) (stable_type_identifier)] @inherits)
(call_expression function: (identifier) @calls)
(generic_function function: (identifier) @calls)
(instance_expression [(type_identifier) (generic_type) (stable_type_identifier)] @calls)
[(identifier) (type_identifier)] @references
