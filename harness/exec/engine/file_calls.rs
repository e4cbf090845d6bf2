//! The WASI calls that look at paths, wrapped around wasmtime-wasi's own.
//!
//! Each path is resolved on the host, so that links and `..` may lead anywhere
//! inside the mounts, and is recorded for the cache. wasmtime-wasi then does
//! the work, and confines it to the mount once more. A controlled world hides
//! the host's file times, inode numbers and directory order.

use std::path::Path;

use wasmtime::{Caller, Linker, Result};
use wasmtime_wasi::p1::types::{Errno, Filetype};
use wasmtime_wasi::p1::wasi_snapshot_preview1 as wasi;
use wasmtime_wasi::runtime::in_tokio;

use super::guest::{FIRST_MOUNT_DESCRIPTOR, Guest, WASI, load, span, split, view};
use super::system_calls::{SUCCESS, blame_full_disk, controlled_time};
use crate::exec::invocation::{Factor, World};
use crate::exec::mounts::{self, Look, Place};
use crate::support::files::slash_separated;

const FOLLOW_LINKS: i32 = 1;
const FILESTAT_SIZE: i32 = 64;

pub(super) fn add_to(linker: &mut Linker<Guest>) -> Result<()> {
    linker
        .func_wrap(WASI, "path_open", path_open)?
        .func_wrap(WASI, "path_filestat_get", path_filestat_get)?
        .func_wrap(WASI, "path_readlink", path_readlink)?
        .func_wrap(WASI, "fd_filestat_get", fd_filestat_get)?
        .func_wrap(WASI, "fd_readdir", fd_readdir)?
        .func_wrap(WASI, "fd_renumber", fd_renumber)?;
    Ok(())
}

/// A guest's path, restated as a plain path under the mount that really holds it.
struct Route {
    place: Place,
    folder: i32,
    /// A memory for wasmtime-wasi: room for the call's result, then the restated path.
    memory: Vec<u8>,
}

impl Route {
    const PATH_ADDRESS: i32 = FILESTAT_SIZE;

    fn find(guest: &mut Guest, folder: i32, flags: i32, path: &[u8]) -> Result<Route, Errno> {
        let place = place_of(guest, folder, path)?;
        let follow = flags & FOLLOW_LINKS != 0;
        record(guest, &place, Look::Content);
        if !follow {
            record(guest, &place, Look::Link);
        }
        let (holder, real) = place.resolve(&guest.mounts, follow).ok_or(Errno::Perm)?;
        let inside = real.strip_prefix(guest.mounts[holder].folder());
        let mut memory = vec![0; Route::PATH_ADDRESS as usize];
        memory.extend(slash_separated(&Path::new(".").join(inside.map_err(|_| Errno::Perm)?)).bytes());
        let folder = FIRST_MOUNT_DESCRIPTOR + holder as i32;
        Ok(Route { place, folder, memory })
    }

    fn path_length(&self) -> i32 {
        self.memory.len() as i32 - Route::PATH_ADDRESS
    }
}

fn place_of(guest: &Guest, folder: i32, path: &[u8]) -> Result<Place, Errno> {
    let start = guest.places.get(&folder).ok_or(Errno::Badf)?;
    let path = Path::new(str::from_utf8(path).map_err(|_| Errno::Ilseq)?);
    if path.as_os_str().is_empty() {
        return Err(Errno::Noent);
    }
    if path.has_root() {
        return Err(Errno::Perm);
    }
    Ok(Place { mount: start.mount, path: start.path.join(path) })
}

fn record(guest: &mut Guest, place: &Place, look: Look) {
    if guest.world != World::Real {
        guest.reads.record(place, look, &guest.mounts);
    }
}

#[expect(clippy::too_many_arguments, reason = "WASI fixes the signature")]
fn path_open(
    mut caller: Caller<Guest>,
    folder: i32,
    flags: i32,
    path: i32,
    path_length: i32,
    open_flags: i32,
    rights: i64,
    inherited_rights: i64,
    file_flags: i32,
    result: i32,
) -> Result<i32> {
    let (memory, guest) = split(&mut caller)?;
    let mut route = match Route::find(guest, folder, flags, span(memory, path, path_length)?) {
        Ok(route) => route,
        Err(errno) => return Ok(errno as i32),
    };
    let (folder, length) = (route.folder, route.path_length());
    let errno = in_tokio(wasi::path_open(
        &mut guest.wasi,
        &mut view(&mut route.memory),
        folder,
        flags,
        Route::PATH_ADDRESS,
        length,
        open_flags,
        rights,
        inherited_rights,
        file_flags,
        0,
    ))?;
    if errno == SUCCESS {
        span(memory, result, 4)?.copy_from_slice(&route.memory[..4]);
        guest.places.insert(load(memory, result)?, route.place);
    }
    blame_full_disk(guest, errno)
}

fn path_filestat_get(
    mut caller: Caller<Guest>,
    folder: i32,
    flags: i32,
    path: i32,
    path_length: i32,
    result: i32,
) -> Result<i32> {
    let (memory, guest) = split(&mut caller)?;
    let mut route = match Route::find(guest, folder, flags, span(memory, path, path_length)?) {
        Ok(route) => route,
        Err(errno) => return Ok(errno as i32),
    };
    let (folder, path, length) = (route.folder, Route::PATH_ADDRESS, route.path_length());
    let restated = &mut view(&mut route.memory);
    let errno = in_tokio(wasi::path_filestat_get(&mut guest.wasi, restated, folder, flags, path, length, 0))?;
    if errno == SUCCESS {
        let filestat = span(memory, result, FILESTAT_SIZE)?;
        filestat.copy_from_slice(&route.memory[..FILESTAT_SIZE as usize]);
        hide_host_details(guest, filestat)?;
    }
    Ok(errno)
}

fn fd_filestat_get(mut caller: Caller<Guest>, file: i32, result: i32) -> Result<i32> {
    let (memory, guest) = split(&mut caller)?;
    let errno = in_tokio(wasi::fd_filestat_get(&mut guest.wasi, &mut view(memory), file, result))?;
    if errno == SUCCESS {
        hide_host_details(guest, span(memory, result, FILESTAT_SIZE)?)?;
    }
    Ok(errno)
}

/// Overwrites the fields of a `filestat` that differ between two copies of one file.
fn hide_host_details(guest: &mut Guest, filestat: &mut [u8]) -> Result<()> {
    if guest.world == World::Real {
        return Ok(());
    }
    let ([device, inode, kind, links, size, times @ ..], []) = filestat.as_chunks_mut::<8>() else {
        wasmtime::bail!("a filestat is eight fields of eight bytes");
    };
    let unused = guest.inodes.len() as u64 + 1;
    *inode = guest.inodes.entry(u64::from_le_bytes(*inode)).or_insert(unused).to_le_bytes();
    *device = 1u64.to_le_bytes();
    *links = 1u64.to_le_bytes();
    if kind[0] == Filetype::Directory as u8 {
        *size = [0; 8];
    }
    times.fill(controlled_time(&guest.world, 0).to_le_bytes());
    Ok(())
}

fn path_readlink(
    mut caller: Caller<Guest>,
    folder: i32,
    path: i32,
    path_length: i32,
    buffer: i32,
    capacity: i32,
    result: i32,
) -> Result<i32> {
    let (memory, guest) = split(&mut caller)?;
    if let Ok(place) = place_of(guest, folder, span(memory, path, path_length)?) {
        record(guest, &place, Look::Link);
    }
    let memory = &mut view(memory);
    in_tokio(wasi::path_readlink(
        &mut guest.wasi,
        memory,
        folder,
        path,
        path_length,
        buffer,
        capacity,
        result,
    ))
}

fn fd_renumber(mut caller: Caller<Guest>, from: i32, to: i32) -> Result<i32> {
    let (memory, guest) = split(&mut caller)?;
    let errno = in_tokio(wasi::fd_renumber(&mut guest.wasi, &mut view(memory), from, to))?;
    if errno == SUCCESS {
        match guest.places.remove(&from) {
            Some(place) => guest.places.insert(to, place),
            None => guest.places.remove(&to),
        };
    }
    Ok(errno)
}

fn fd_readdir(
    mut caller: Caller<Guest>,
    folder: i32,
    buffer: i32,
    capacity: i32,
    cookie: i64,
    result: i32,
) -> Result<i32> {
    let (memory, guest) = split(&mut caller)?;
    if guest.world == World::Real {
        let memory = &mut view(memory);
        return in_tokio(wasi::fd_readdir(&mut guest.wasi, memory, folder, buffer, capacity, cookie, result));
    }
    let entries = match controlled_listing(guest, folder) {
        Ok(entries) => entries,
        Err(errno) => return Ok(errno as i32),
    };
    let numbered = (1..).zip(entries).skip(cookie as usize);
    let encoded: Vec<u8> = numbered.flat_map(|(next, entry)| dirent(next, entry)).collect();
    let buffer = span(memory, buffer, capacity)?;
    let used = encoded.len().min(buffer.len());
    buffer[..used].copy_from_slice(&encoded[..used]);
    span(memory, result, 4)?.copy_from_slice(&(used as u32).to_le_bytes());
    Ok(SUCCESS)
}

/// A folder's entries by name, or the other way round when that is varied.
fn controlled_listing(guest: &mut Guest, folder: i32) -> Result<Vec<(String, bool)>, Errno> {
    let place = guest.places.get(&folder).cloned().ok_or(Errno::Badf)?;
    record(guest, &place, Look::Listing);
    let (_, real) = place.resolve(&guest.mounts, true).ok_or(Errno::Perm)?;
    let mut entries = mounts::list(&real).map_err(|_| Errno::Notdir)?;
    if guest.world.varies(Factor::DirectoryOrder) {
        entries.reverse();
    }
    entries.splice(..0, [".", ".."].map(|name| (name.to_owned(), true)));
    Ok(entries)
}

/// A `dirent` and its name. Inode 0 means "unknown", which makes a libc ask for the `filestat`.
fn dirent(next_cookie: u64, (name, is_folder): (String, bool)) -> Vec<u8> {
    let kind = if is_folder { Filetype::Directory } else { Filetype::RegularFile };
    let fields: [&[u8]; 5] = [
        &next_cookie.to_le_bytes(),
        &0u64.to_le_bytes(),
        &(name.len() as u32).to_le_bytes(),
        &[kind as u8, 0, 0, 0],
        name.as_bytes(),
    ];
    fields.concat()
}
