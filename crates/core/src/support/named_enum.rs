//! Lists the variants of an enum once, so that its list of all cannot miss one.

/// Declares an enum, a slice `ALL` of its variants in order, and a method that gives each one's text.
macro_rules! named_enum {
    (
        $(#[$attribute:meta])*
        $visibility:vis enum $name:ident {
            $($(#[$variant_attribute:meta])* $variant:ident = $text:literal,)*
        }
        $(#[$all_attribute:meta])*
        $all_visibility:vis const ALL;
        $(#[$method_attribute:meta])*
        $method_visibility:vis const fn $method:ident;
    ) => {
        $(#[$attribute])*
        $visibility enum $name {
            $($(#[$variant_attribute])* $variant,)*
        }

        impl $name {
            $(#[$all_attribute])*
            $all_visibility const ALL: &[Self] = &[$(Self::$variant),*];

            $(#[$method_attribute])*
            $method_visibility const fn $method(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }
        }
    };
}

pub(crate) use named_enum;
