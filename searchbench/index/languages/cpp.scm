; Read after c.scm.
(class_specifier name: (_) @name body: (_)) @definition.class
(alias_declaration name: (type_identifier) @binding.class)
(lambda_expression) @block

(for_range_loop declarator: (identifier) @local)
(optional_parameter_declaration declarator: (identifier) @local)
(type_parameter_declaration (type_identifier) @local)
(namespace_definition name: (_) @label)

(base_class_clause [(type_identifier) (qualified_identifier) (template_type)] @inherits)
(function_declarator declarator: (field_identifier) @declares)
(namespace_identifier) @references
