(class_declaration declaration_kind: ["class" "struct" "enum" "actor"] name: (_) @name) @definition.class
(class_declaration declaration_kind: "extension" name: (_) @name @extends) @scope
(protocol_declaration name: (type_identifier) @name) @definition.class
(typealias_declaration "typealias" . (type_identifier) @name) @definition.class
(function_declaration "func" . _ @name) @definition.function
(protocol_function_declaration "func" . _ @name) @definition.function
(init_declaration "init" @name) @definition.function
(deinit_declaration "deinit" @name) @definition.function
(subscript_declaration "subscript" @name) @definition.function
(property_declaration name: (pattern (simple_identifier) @name) computed_value: (_)) @definition.function
(source_file (property_declaration name: (pattern (simple_identifier) @name) !computed_value) @definition.variable)
(lambda_literal) @block

(import_declaration) @import

(pattern (simple_identifier) @local)
(_ bound_identifier: (simple_identifier) @local)
(parameter (simple_identifier) @local)
(lambda_parameter (simple_identifier) @local)
(type_parameter . (type_identifier) @local)
(value_argument_label) @label
(enum_entry (simple_identifier) @label)

(inheritance_specifier) @inherits
(call_expression . (simple_identifier) @calls (call_suffix . (lambda_literal)))
[(simple_identifier) (type_identifier) (self_expression) (super_expression)] @references
