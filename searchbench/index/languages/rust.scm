(struct_item name: (_) @name) @definition.class
(enum_item name: (_) @name) @definition.class
(union_item name: (_) @name) @definition.class
(trait_item name: (_) @name) @definition.class
(type_item name: (_) @name) @definition.class
(mod_item name: (_) @name body: (_)) @definition.class
(function_item name: (_) @name) @definition.function
(function_signature_item name: (_) @name) @definition.function
(macro_definition name: (_) @name) @definition.macro
(const_item name: (_) @name) @definition.variable
(static_item name: (_) @name) @definition.variable
(impl_item type: (_) @name) @scope

[(use_declaration) (extern_crate_declaration)] @import
(mod_item !body) @import

(_pattern/identifier) @local
(field_pattern name: (shorthand_field_identifier) @local)
(enum_variant name: (identifier) @label)

(impl_item trait: (_) @inherits)
(trait_item bounds: (trait_bounds (_) @inherits))
(macro_invocation macro: (_) @calls)
[(identifier) (type_identifier) (self) (super) (crate)] @references
