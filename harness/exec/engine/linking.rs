//! An [`Assembly`] and its native code in; out, its instances in one store, each import supplied.

use std::collections::HashMap;

use wasmtime::{
    Extern, ExternType, Func, FuncType, ImportType, Instance, Linker, Module, Result, Store, bail,
};

use super::guest::{Guest, WASI};
use super::stop::Stop;
use crate::exec::assembly::{Assembly, Role, Source, Target};
use crate::exec::invocation::Ending;

/// The native code of each part.
pub(super) struct Linked {
    pub assembly: Assembly,
    pub modules: Vec<Module>,
}

/// The exports that have been imported before their part was there, in the order of their stand-ins.
type Awaited = Vec<(Target, FuncType)>;

pub(super) struct Instances(HashMap<Role, Instance>);

impl Linked {
    pub(super) fn guest(&self) -> &Module {
        &self.modules[self.assembly.guest_position()]
    }

    pub(super) fn instantiate(&self, linker: &Linker<Guest>, store: &mut Store<Guest>) -> Result<Instances> {
        let (mut instances, mut awaited) = (Instances(HashMap::new()), Awaited::new());
        for (part, module) in self.assembly.parts.iter().zip(&self.modules) {
            let mut imports = Vec::new();
            for (import, source) in module.imports().zip(&part.sources) {
                let found = match (source, import.ty()) {
                    (Source::Wasi, _) => linker.get(&mut *store, WASI, import.name()).ok(),
                    (Source::Export(target), ExternType::Func(wanted))
                        if !instances.0.contains_key(&target.role) =>
                    {
                        awaited.push((target.clone(), wanted.clone()));
                        Some(stand_in(store, wanted, awaited.len() - 1))
                    }
                    (Source::Export(target), _) => instances.export(store, target),
                    (Source::Nothing, _) => None,
                };
                imports.push(found.map_or_else(|| missing(store, &import, part.role), Ok)?);
            }
            instances.0.insert(part.role, Instance::new(&mut *store, module, &imports)?);
        }
        for (target, wanted) in awaited {
            let Some(Extern::Func(function)) = instances.export(store, &target) else {
                bail!("`{}` is not a function", target.name);
            };
            let found = function.ty(&*store);
            if !found.matches(&wanted) {
                bail!("it imports `{}` as {wanted}, and is given {found}", target.name);
            }
            store.data_mut().awaited.push(function);
        }
        Ok(instances)
    }
}

impl Instances {
    pub(super) fn guest(&self) -> Instance {
        self.0[&Role::Guest]
    }

    fn export(&self, store: &mut Store<Guest>, target: &Target) -> Option<Extern> {
        self.0.get(&target.role)?.get_export(store, &target.name)
    }

    /// The function `target`, if it takes nothing, and gives nothing or a status.
    pub(super) fn entry(&self, store: &mut Store<Guest>, target: &Target) -> Result<Func, String> {
        let name = &target.name;
        let Some(Extern::Func(function)) = self.export(store, target) else {
            return Err(format!("it exports no function `{name}`, and `entry` names no other"));
        };
        match function.typed::<(), ()>(&*store).is_ok() || function.typed::<(), i32>(&*store).is_ok() {
            true => Ok(function),
            false => Err(format!(
                "its `{name}` is {}, and an entry takes nothing and gives nothing or an i32: an `adapter` can call it",
                function.ty(&*store)
            )),
        }
    }
}

/// Calls an entry, and gives its status.
pub(super) fn call(store: &mut Store<Guest>, entry: Func) -> Result<i32> {
    match entry.typed::<(), i32>(&*store) {
        Ok(with_status) => with_status.call(store, ()),
        Err(_) => entry.call(store, &[], &mut []).map(|()| 0),
    }
}

fn stand_in(store: &mut Store<Guest>, signature: FuncType, position: usize) -> Extern {
    let forward = Func::new(store, signature, move |mut caller, values, results| {
        let function = caller.data().awaited[position];
        function.call(&mut caller, values, results)
    });
    forward.into()
}

/// A function that nothing supplies is no fault until it is called.
fn missing(store: &mut Store<Guest>, import: &ImportType, role: Role) -> Result<Extern> {
    let name = format!("`{}.{}`", import.module(), import.name());
    let (who, lack) = match role {
        Role::Adapter | Role::AdapterUnstable => ("its adapter", "neither WASI nor the guest supplies"),
        _ => ("it", "neither WASI nor an `adapter` supplies"),
    };
    let ExternType::Func(signature) = import.ty() else {
        bail!("{who} imports {name}, which {lack}");
    };
    let ending = Ending::Trapped(format!("{who} called {name}, which {lack}"));
    Ok(Func::new(store, signature, move |_, _, _| Err(Stop::Ended(ending.clone()).into())).into())
}
