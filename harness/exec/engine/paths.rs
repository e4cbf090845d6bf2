//! A WASI call that takes paths in; out, wasmtime-wasi's answer to it, from the mounts that hold them.
//!
//! The call is first made just as the guest made it. Only if that is not permitted are its paths resolved
//! on the host, so that links and `..` may lead anywhere inside the mounts. wasmtime-wasi then makes it
//! again, and confines it to the mount once more. Each path is recorded for the cache.

use wasmtime::Result;
use wasmtime_wasi::p1::WasiP1Ctx;
use wasmtime_wasi::p1::types::Errno;
use wiggle::GuestMemory;

use super::guest::{Guest, SUCCESS, span, view};
use crate::exec::mounts::{Astray, Place};
use crate::exec::reads::Look;

/// A path as WASI takes it: the descriptor of a folder, and a string in memory.
#[derive(Clone, Copy)]
pub(super) struct Way {
    pub folder: i32,
    pub address: i32,
    pub length: i32,
    pub last_link: LastLink,
}

/// What a call does with a path that ends in a link.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum LastLink {
    Follows,
    /// It looks at the link, unless a slash comes after that.
    Inspects,
    /// It makes, moves or removes that very name.
    Names,
}

/// Any other part of memory that a call reads or writes: an address and a length.
pub(super) type Buffer = (i32, i32);

impl Way {
    /// Where it leads, and whether through a last link; `None` if the call will fail without looking.
    pub(super) fn place(&self, memory: &mut [u8], guest: &Guest) -> Option<(Place, bool)> {
        let path = str::from_utf8(span(memory, self.address, self.length).ok()?).ok()?;
        let start = guest.places.get(&self.folder).filter(|_| !path.is_empty() && !path.starts_with('/'))?;
        let follow = self.last_link == LastLink::Follows
            || (self.last_link == LastLink::Inspects && path.ends_with('/'));
        Some((start.join(path), follow))
    }

    /// Whether its `..` steps lead above a folder that the guest itself opened.
    fn climbs_out_of_opened_folder(&self, memory: &mut [u8], guest: &Guest) -> bool {
        let deeper = |depth: usize, step: &[u8]| match step {
            b"" | b"." => Some(depth),
            b".." => depth.checked_sub(1),
            _ => Some(depth + 1),
        };
        let climbs = |path: &mut [u8]| path.split(|byte| *byte == b'/').try_fold(0, deeper).is_none();
        guest.places.get(&self.folder).is_some_and(|start| !start.path.is_empty())
            && span(memory, self.address, self.length).is_ok_and(climbs)
    }
}

/// Makes `call`, which is given the paths, and the addresses of the buffers, in the memory that it is to use.
pub(super) fn serve<const WAYS: usize, const BUFFERS: usize>(
    (memory, guest): (&mut [u8], &mut Guest),
    mut ways: [Way; WAYS],
    buffers: [Buffer; BUFFERS],
    call: impl Fn(&mut WasiP1Ctx, &mut GuestMemory, [Way; WAYS], [i32; BUFFERS]) -> Result<i32>,
) -> Result<i32> {
    let places: Option<Vec<_>> = ways.iter().map(|way| way.place(memory, guest)).collect();
    for (place, follow) in places.iter().flatten() {
        guest.record(place, if *follow { Look::Content } else { Look::Link });
    }
    // The descriptor of a single file's mount would reach that file's neighbours.
    if !places.iter().flatten().any(|(place, _)| guest.mounts[place.mount].is_one_file()) {
        let errno = call(&mut guest.wasi, &mut view(memory), ways, buffers.map(|(address, _)| address))?;
        if errno != Errno::Perm as i32 || places.is_none() {
            return guest.unless_host_failed(errno);
        }
    }
    let climbs = ways.iter().any(|way| way.climbs_out_of_opened_folder(memory, guest));
    let mut restated = Vec::new();
    for (way, (place, follow)) in ways.iter_mut().zip(places.iter().flatten()) {
        match reroute(guest, place, *follow) {
            Ok((folder, path)) => {
                let address = append(&mut restated, path.as_bytes());
                *way = Way { folder, address, length: path.len() as i32, ..*way };
            }
            Err(errno) => return Ok(errno as i32),
        }
    }
    let mut addresses = [0; BUFFERS];
    for (copy, (address, length)) in addresses.iter_mut().zip(buffers) {
        // One that lies outside memory is a trap only if the call gets as far as to use it.
        *copy = span(memory, address, length).map_or(i32::MIN, |bytes| append(&mut restated, bytes));
    }
    let errno = call(&mut guest.wasi, &mut view(&mut restated), ways, addresses)?;
    // WASI forbids such a path. It is let through where it leads somewhere, and else the refusal stands.
    if climbs && errno == Errno::Noent as i32 {
        return Ok(Errno::Perm as i32);
    }
    if errno == SUCCESS {
        for (copy, (address, length)) in addresses.into_iter().zip(buffers) {
            span(memory, address, length)?.copy_from_slice(span(&mut restated, copy, length)?);
        }
    }
    guest.unless_host_failed(errno)
}

/// The descriptor of the mount that really holds `place`, and the plain path from there.
fn reroute(guest: &mut Guest, place: &Place, follow: bool) -> Result<(i32, String), Errno> {
    if guest.mounts[place.mount].writable && guest.is_controlled() {
        guest.reads.lose_track(place);
    }
    let route = place.resolve(&guest.mounts, follow).map_err(|astray| match astray {
        Astray::Outside => Errno::Perm,
        Astray::Loop => Errno::Loop,
        Astray::Unspellable => Errno::Ilseq,
    })?;
    let top = guest.places.iter().find(|(_, place)| **place == Place::top_of(route.mount));
    Ok((*top.ok_or(Errno::Perm)?.0, route.path))
}

/// Adds `bytes` at an address that is aligned for anything, and gives it.
fn append(memory: &mut Vec<u8>, bytes: &[u8]) -> i32 {
    let address = memory.len().next_multiple_of(8);
    memory.resize(address, 0);
    memory.extend(bytes);
    address as i32
}
