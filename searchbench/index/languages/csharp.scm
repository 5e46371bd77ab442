(class_declaration name: (identifier) @name) @definition.class
(struct_declaration name: (identifier) @name) @definition.class
(interface_declaration name: (identifier) @name) @definition.class
(enum_declaration name: (identifier) @name) @definition.class
(record_declaration name: (identifier) @name) @definition.class
(delegate_declaration name: (identifier) @name) @definition.class
(method_declaration name: (identifier) @name) @definition.function
(constructor_declaration name: (identifier) @name) @definition.function
(local_function_statement name: (identifier) @name) @definition.function
(property_declaration name: (identifier) @name) @definition.function

(namespace_declaration name: (_) @package)
(file_scoped_namespace_declaration name: (_) @package)
(using_directive) @import

(variable_declarator name: (identifier) @local)
(parameter name: (identifier) @local)
(enum_member_declaration name: (identifier) @label)
(initializer_expression (assignment_expression left: (identifier) @label))

(base_list (_) @inherits)
(attribute name: (_) @calls)
[(identifier) "this" "base"] @references
