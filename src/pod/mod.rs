//! What Kubernetes says of a pod: its fields, the paths to them, its quantities, and what the API server fills in.
//!
//! A pod is raw JSON everywhere, so that the fields of a newer Kubernetes survive.

mod containers;
pub mod defaults;
pub mod derived;
mod difference;
pub mod dropped;
pub mod enumerations;
mod env_from;
pub mod extension;
mod field_set;
mod fields;
mod identity;
pub mod image;
mod json;
mod mount_path;
mod path;
mod plugins;
mod quantity;
pub mod quota;
mod references;
mod requests;
mod size;
mod text;
pub mod texts;

pub use self::containers::{ContainerList, EPHEMERAL, adds_a_container, is_reserved};
pub use self::difference::{Difference, differences};
pub use self::env_from::{ConfigMapKeys, ConfigMapLookup, ConfigMapSource, config_map_sources};
pub use self::field_set::{FieldSet, Holder};
pub use self::fields::{
    PROBES, drops_false, has_loose_fields, is_map_field, is_quantity_field, is_stored, object_kind,
};
pub use self::identity::{Identity, identity_of};
pub use self::json::{
    Object, abridged, covers, edit_field, edit_list, edit_object, entries, footprint, has, is_blank, is_unset, items,
    name_of, set_field, text,
};
pub use self::mount_path::{mount_path_of, tidy_path};
pub use self::path::{InContainer, PodPath};
pub use self::plugins::{Amount, LimitRange, Plugins, RuntimeClass};
pub use self::quantity::{Quantity, is_indivisible};
pub use self::quota::ResourceQuota;
pub use self::references::{NamedObject, Necessity, named_objects, names_object, rename_config_map};
pub use self::requests::{runs_alone, total_requests};
pub use self::size::{JsonSize, size_of_json};
pub use self::text::{LazyPod, MOST_POD_VALUES, PodText, pod_content};
