//! The WASI calls that look at a descriptor, wrapped around wasmtime-wasi's own. A controlled
//! world hides the host's file times, inode numbers and directory order.

use wasmtime::{Caller, Linker, Result};
use wasmtime_wasi::p1::types::{Errno, Filetype};
use wasmtime_wasi::p1::wasi_snapshot_preview1 as wasi;
use wasmtime_wasi::runtime::in_tokio;

use super::guest::{Guest, SUCCESS, WASI, load, span, split, view};
use crate::exec::reads::Look;
use crate::exec::variation::Circumstance;

pub(super) const FILESTAT_SIZE: i32 = 64;

/// The next cookie, the inode number, the length of the name, and the type. The name follows.
const DIRENT_SIZE: usize = 24;

pub(super) fn add_to(linker: &mut Linker<Guest>) -> Result<()> {
    linker
        .func_wrap(WASI, "fd_filestat_get", fd_filestat_get)?
        .func_wrap(WASI, "fd_readdir", fd_readdir)?
        .func_wrap(WASI, "fd_renumber", fd_renumber)?
        .func_wrap(WASI, "fd_close", fd_close)?;
    Ok(())
}

fn fd_filestat_get(mut caller: Caller<Guest>, file: i32, result: i32) -> Result<i32> {
    let (memory, guest) = split(&mut caller)?;
    let errno = in_tokio(wasi::fd_filestat_get(&mut guest.wasi, &mut view(memory), file, result))?;
    if let Some(place) = guest.places.get(&file).filter(|_| errno == SUCCESS).cloned() {
        guest.record(&place, Look::Content);
        hide_host_details(guest, file, span(memory, result, FILESTAT_SIZE)?)?;
    }
    Ok(errno)
}

/// Overwrites the fields that differ between two copies of one file, in a `filestat` that came through `descriptor`.
pub(super) fn hide_host_details(guest: &mut Guest, descriptor: i32, filestat: &mut [u8]) -> Result<()> {
    let is_own = guest.places.get(&descriptor).is_some_and(|place| guest.mounts[place.mount].writable);
    let Some(pinned) = guest.stand_in() else {
        return Ok(());
    };
    let ([device, inode, kind, links, size, times @ ..], []) = filestat.as_chunks_mut::<8>() else {
        wasmtime::bail!("a filestat is eight fields of eight bytes");
    };
    let on_host = u64::from_le_bytes(*inode);
    *inode = pinned.inode(on_host).to_le_bytes();
    *device = pinned.device().to_le_bytes();
    times.fill(pinned.file_time(on_host).to_le_bytes());
    let is_folder = kind[0] == Filetype::Directory as u8;
    if is_folder {
        *size = [0; 8];
    }
    if is_folder || !is_own {
        *links = 1u64.to_le_bytes();
    }
    Ok(())
}

fn fd_renumber(mut caller: Caller<Guest>, from: i32, to: i32) -> Result<i32> {
    let guest = caller.data_mut();
    let errno = in_tokio(wasi::fd_renumber(&mut guest.wasi, &mut view(&mut []), from, to))?;
    if errno == SUCCESS {
        match guest.places.remove(&from) {
            Some(place) => guest.places.insert(to, place),
            None => guest.places.remove(&to),
        };
    }
    Ok(errno)
}

fn fd_close(mut caller: Caller<Guest>, file: i32) -> Result<i32> {
    let guest = caller.data_mut();
    guest.places.remove(&file);
    in_tokio(wasi::fd_close(&mut guest.wasi, &mut view(&mut []), file))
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
    if let Some(place) = guest.places.get(&folder).cloned() {
        if place.path.is_empty() && guest.mounts[place.mount].is_one_file() {
            return Ok(Errno::Perm as i32);
        }
        guest.record(&place, Look::Listing);
    }
    // wasmtime-wasi checks the arguments, and a controlled world then gives its own entries.
    let host = &mut guest.wasi;
    let errno =
        in_tokio(wasi::fd_readdir(host, &mut view(memory), folder, buffer, capacity, cookie, result))?;
    if errno != SUCCESS || guest.stand_in().is_none() {
        return guest.unless_host_failed(errno);
    }
    let filled = load(memory, result)?;
    span(memory, buffer, filled)?.fill(0);
    let listing = controlled_listing(guest, folder)?.into_iter().skip(cookie as usize).flatten();
    let listing: Vec<u8> = listing.take(capacity.cast_unsigned() as usize).collect();
    span(memory, buffer, listing.len() as i32)?.copy_from_slice(&listing);
    span(memory, result, 4)?.copy_from_slice(&(listing.len() as u32).to_le_bytes());
    Ok(SUCCESS)
}

/// A folder's `dirent`s: `.`, `..`, and then the rest by name, or the other way round when that is varied.
fn controlled_listing(guest: &mut Guest, folder: i32) -> Result<Vec<Vec<u8>>> {
    let mut entries = listing(guest, folder)?;
    let Some(pinned) = &mut guest.pinned else {
        return Ok(entries);
    };
    entries[2..].sort_by(|one, other| one[DIRENT_SIZE..].cmp(&other[DIRENT_SIZE..]));
    for entry in &mut entries {
        let inode = pinned.inode(u64::from_le_bytes(entry[8..16].try_into()?));
        entry[8..16].copy_from_slice(&inode.to_le_bytes());
    }
    if pinned.varied.changes(Circumstance::DirectoryOrder) {
        entries[2..].reverse();
    }
    for (next, entry) in (1u64..).zip(&mut entries) {
        entry[..8].copy_from_slice(&next.to_le_bytes());
    }
    Ok(entries)
}

/// All of a folder's `dirent`s, as wasmtime-wasi gives them.
fn listing(guest: &mut Guest, folder: i32) -> Result<Vec<Vec<u8>>> {
    let mut capacity = 1 << 16;
    let whole = loop {
        let mut memory = vec![0; 8 + capacity as usize];
        let errno =
            in_tokio(wasi::fd_readdir(&mut guest.wasi, &mut view(&mut memory), folder, 8, capacity, 0, 0))?;
        wasmtime::ensure!(guest.unless_host_failed(errno)? == SUCCESS, "a folder changed as it was listed");
        match load(&mut memory, 0)? {
            filled if filled < capacity => break span(&mut memory, 8, filled)?.to_vec(),
            _ => capacity *= 4,
        }
    };
    let (mut entries, mut rest) = (Vec::new(), &whole[..]);
    while let Some(name_length) = rest.get(16..20) {
        let entry;
        (entry, rest) = rest.split_at(DIRENT_SIZE + u32::from_le_bytes(name_length.try_into()?) as usize);
        entries.push(entry.to_vec());
    }
    Ok(entries)
}
