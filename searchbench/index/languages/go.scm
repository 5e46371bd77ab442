(type_spec name: (type_identifier) @name) @definition.class
(type_alias name: (type_identifier) @name) @definition.class
(function_declaration name: (identifier) @name) @definition.function
(method_declaration name: (field_identifier) @name) @definition.function
(method_declaration receiver: (parameter_list (parameter_declaration type: (_) @owner)))
(method_declaration receiver: (parameter_list (parameter_declaration name: (identifier) @self)))
(func_literal) @block

(package_clause (package_identifier) @package)
(import_spec) @import

(const_spec (identifier) @binding)
(var_spec (identifier) @binding)
(short_var_declaration left: (expression_list (identifier) @binding))
(range_clause left: (expression_list (identifier) @binding))
(type_switch_statement alias: (expression_list (identifier) @binding))
(variadic_parameter_declaration (identifier) @local)
(parameter_declaration (identifier) @local)
(keyed_element key: (literal_element (identifier) @label))

(field_declaration !name type: (_) @inherits)
(interface_type (type_elem (_) @inherits))
[(identifier) (type_identifier) (package_identifier)] @references
