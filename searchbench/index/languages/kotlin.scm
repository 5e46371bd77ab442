(class_declaration name: (identifier) @name) @definition.class
(object_declaration name: (identifier) @name) @definition.class
(type_alias type: (identifier) @name) @definition.class
(function_declaration name: (identifier) @name) @definition.function
(secondary_constructor "constructor" @name) @definition.function
(source_file (property_declaration (variable_declaration (identifier) @name)) @definition.variable)
(lambda_literal) @block

(package_header (qualified_identifier) @package)
(import) @import

(variable_declaration (identifier) @binding)
(parameter (identifier) @local)
(class_parameter (identifier) @label)
(enum_entry (identifier) @label)
(value_argument (identifier) @label "=")

(delegation_specifier) @inherits
(call_expression . (identifier) @calls)
(call_expression . (navigation_expression ["." "?."] @calls))
[(identifier) (this_expression) (super_expression)] @references
