//! The two kinds of pod that an Environment runs, and what sets them apart.

use std::collections::BTreeMap;

use derive_more::Display;

use crate::api::environment::{BUILDER_READY, PodSettings, RUNTIME_READY};
use crate::api::{EnvironmentSpec, labels, names};

#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Hash)]
#[display("{}", self.as_str())]
pub enum Role {
    Runtime,
    Builder,
}

/// What Fission's images expect of their pod.
pub(super) struct Contract {
    pub port: i32,
    pub command: &'static [&'static str],
    /// Each `emptyDir` volume, and where it is mounted.
    pub volumes: &'static [(&'static str, &'static str)],
}

impl Role {
    pub const ALL: [Role; 2] = [Role::Runtime, Role::Builder];

    pub fn as_str(self) -> &'static str {
        match self {
            Role::Runtime => "runtime",
            Role::Builder => "builder",
        }
    }

    pub(super) fn condition(self) -> &'static str {
        match self {
            Role::Runtime => RUNTIME_READY,
            Role::Builder => BUILDER_READY,
        }
    }

    pub(super) fn main_container(self, environment: &str) -> &str {
        match self {
            Role::Runtime => environment,
            Role::Builder => "builder",
        }
    }

    pub(super) fn contract(self) -> Contract {
        match self {
            Role::Runtime => Contract {
                port: 8888,
                command: &[],
                volumes: &[("userfunc", "/userfunc"), ("secrets", "/secrets"), ("configmaps", "/configs")],
            },
            Role::Builder => {
                Contract { port: 8001, command: &["/builder", "/packages"], volumes: &[("packages", "/packages")] }
            }
        }
    }

    /// The labels that select this role's pods.
    pub(super) fn selector(self, environment: &str) -> BTreeMap<&'static str, &str> {
        BTreeMap::from([(labels::ENVIRONMENT, environment), (labels::ROLE, self.as_str())])
    }

    /// What `spec` asks of this role. Nothing for a builder without an image.
    pub(super) fn wanted(self, spec: &EnvironmentSpec) -> Option<RoleSpec<'_>> {
        match self {
            Role::Runtime => {
                let runtime = &spec.runtime;
                Some(RoleSpec { role: self, image: &runtime.image, replicas: spec.poolsize, pod: &runtime.pod })
            }
            Role::Builder => {
                let builder = spec.builder.as_ref()?;
                let image = builder.image.as_deref().filter(|image| !image.is_empty())?;
                Some(RoleSpec { role: self, image, replicas: builder.replicas.unwrap_or(1), pod: &builder.pod })
            }
        }
    }
}

/// One role's settings, in one shape for both.
#[derive(Clone, Copy)]
pub(super) struct RoleSpec<'a> {
    pub role: Role,
    pub image: &'a str,
    pub replicas: i32,
    pub pod: &'a PodSettings,
}

/// The name of a role's Deployment and Service.
pub fn object_name(environment: &str, role: Role) -> String {
    names::fit(environment, &format!("-{role}"))
}
