//! Every WASI call that takes a path, served through [`super::paths`].

#![expect(clippy::too_many_arguments, reason = "WASI fixes the signatures")]

use wasmtime::{Caller, Linker, Result};
use wasmtime_wasi::p1::wasi_snapshot_preview1 as wasi;
use wasmtime_wasi::runtime::in_tokio;

use super::file_calls::{FILESTAT_SIZE, hide_host_details};
use super::guest::{Guest, SUCCESS, WASI, load, span, split};
use super::paths::{LastLink, Way, serve};

const FOLLOW_LINKS: i32 = 1;
const CREATE: i32 = 1;
const EXCLUSIVE: i32 = 4;

pub(super) fn add_to(linker: &mut Linker<Guest>) -> Result<()> {
    linker
        .func_wrap(WASI, "path_open", open)?
        .func_wrap(WASI, "path_filestat_get", filestat_get)?
        .func_wrap(WASI, "path_filestat_set_times", filestat_set_times)?
        .func_wrap(WASI, "path_readlink", readlink)?
        .func_wrap(WASI, "path_create_directory", create_directory)?
        .func_wrap(WASI, "path_remove_directory", remove_directory)?
        .func_wrap(WASI, "path_unlink_file", unlink_file)?
        .func_wrap(WASI, "path_rename", rename)?
        .func_wrap(WASI, "path_link", link)?
        .func_wrap(WASI, "path_symlink", symlink)?;
    Ok(())
}

fn lookup(folder: i32, flags: i32, address: i32, length: i32) -> Way {
    let last_link = if flags & FOLLOW_LINKS != 0 { LastLink::Follows } else { LastLink::Inspects };
    Way { folder, address, length, last_link }
}

fn name(folder: i32, address: i32, length: i32) -> Way {
    Way { folder, address, length, last_link: LastLink::Names }
}

/// Counts the bytes of a new name against the limit on output, if the call made it.
fn count_name(caller: &mut Caller<Guest>, errno: i32, length: i32) -> Result<i32> {
    caller.data_mut().count_claimed(if errno == SUCCESS { length.cast_unsigned().into() } else { 0 })?;
    Ok(errno)
}

fn open(
    mut caller: Caller<Guest>,
    folder: i32,
    flags: i32,
    path: i32,
    length: i32,
    how: i32,
    rights: i64,
    inherited: i64,
    mode: i32,
    result: i32,
) -> Result<i32> {
    let (memory, guest) = split(&mut caller)?;
    let must_be_new = how & (CREATE | EXCLUSIVE) == CREATE | EXCLUSIVE;
    let way = if must_be_new { name(folder, path, length) } else { lookup(folder, flags, path, length) };
    let place = way.place(memory, guest);
    let errno = serve((memory, guest), [way], [(result, 4)], |host, memory, [way], [result]| {
        let Way { folder, address, length, .. } = way;
        in_tokio(wasi::path_open(
            host, memory, folder, flags, address, length, how, rights, inherited, mode, result,
        ))
    })?;
    if let Some((place, _)) = place.filter(|_| errno == SUCCESS) {
        guest.places.insert(load(memory, result)?, place);
    }
    count_name(&mut caller, errno, if how & CREATE != 0 { length } else { 0 })
}

fn filestat_get(
    mut caller: Caller<Guest>,
    folder: i32,
    flags: i32,
    path: i32,
    length: i32,
    result: i32,
) -> Result<i32> {
    let (memory, guest) = split(&mut caller)?;
    let (ways, buffers) = ([lookup(folder, flags, path, length)], [(result, FILESTAT_SIZE)]);
    let errno = serve((memory, guest), ways, buffers, |host, memory, [way], [result]| {
        in_tokio(wasi::path_filestat_get(host, memory, way.folder, flags, way.address, way.length, result))
    })?;
    if errno == SUCCESS {
        hide_host_details(guest, folder, span(memory, result, FILESTAT_SIZE)?)?;
    }
    Ok(errno)
}

fn filestat_set_times(
    mut caller: Caller<Guest>,
    folder: i32,
    flags: i32,
    path: i32,
    length: i32,
    read: i64,
    written: i64,
    which: i32,
) -> Result<i32> {
    serve(split(&mut caller)?, [lookup(folder, flags, path, length)], [], |host, memory, [way], []| {
        let Way { folder, address, length, .. } = way;
        in_tokio(wasi::path_filestat_set_times(
            host, memory, folder, flags, address, length, read, written, which,
        ))
    })
}

fn readlink(
    mut caller: Caller<Guest>,
    folder: i32,
    path: i32,
    length: i32,
    buffer: i32,
    capacity: i32,
    result: i32,
) -> Result<i32> {
    let (ways, buffers) = ([lookup(folder, 0, path, length)], [(buffer, capacity), (result, 4)]);
    serve(split(&mut caller)?, ways, buffers, |host, memory, [way], [buffer, result]| {
        in_tokio(wasi::path_readlink(
            host,
            memory,
            way.folder,
            way.address,
            way.length,
            buffer,
            capacity,
            result,
        ))
    })
}

fn create_directory(mut caller: Caller<Guest>, folder: i32, path: i32, length: i32) -> Result<i32> {
    let errno = serve(split(&mut caller)?, [name(folder, path, length)], [], |host, memory, [way], []| {
        in_tokio(wasi::path_create_directory(host, memory, way.folder, way.address, way.length))
    })?;
    count_name(&mut caller, errno, length)
}

fn remove_directory(mut caller: Caller<Guest>, folder: i32, path: i32, length: i32) -> Result<i32> {
    serve(split(&mut caller)?, [name(folder, path, length)], [], |host, memory, [way], []| {
        in_tokio(wasi::path_remove_directory(host, memory, way.folder, way.address, way.length))
    })
}

fn unlink_file(mut caller: Caller<Guest>, folder: i32, path: i32, length: i32) -> Result<i32> {
    serve(split(&mut caller)?, [name(folder, path, length)], [], |host, memory, [way], []| {
        in_tokio(wasi::path_unlink_file(host, memory, way.folder, way.address, way.length))
    })
}

fn rename(
    mut caller: Caller<Guest>,
    folder: i32,
    path: i32,
    length: i32,
    new_folder: i32,
    new_path: i32,
    new_length: i32,
) -> Result<i32> {
    let ways = [name(folder, path, length), name(new_folder, new_path, new_length)];
    serve(split(&mut caller)?, ways, [], |host, memory, [old, new], []| {
        let Way { folder, address, length, .. } = old;
        in_tokio(wasi::path_rename(
            host,
            memory,
            folder,
            address,
            length,
            new.folder,
            new.address,
            new.length,
        ))
    })
}

fn link(
    mut caller: Caller<Guest>,
    folder: i32,
    flags: i32,
    path: i32,
    length: i32,
    new_folder: i32,
    new_path: i32,
    new_length: i32,
) -> Result<i32> {
    let ways = [lookup(folder, flags, path, length), name(new_folder, new_path, new_length)];
    let errno = serve(split(&mut caller)?, ways, [], |host, memory, [old, new], []| {
        let Way { folder, address, length, .. } = old;
        in_tokio(wasi::path_link(
            host,
            memory,
            folder,
            flags,
            address,
            length,
            new.folder,
            new.address,
            new.length,
        ))
    })?;
    count_name(&mut caller, errno, new_length)
}

fn symlink(
    mut caller: Caller<Guest>,
    target: i32,
    target_length: i32,
    folder: i32,
    path: i32,
    length: i32,
) -> Result<i32> {
    let (ways, buffers) = ([name(folder, path, length)], [(target, target_length)]);
    let errno = serve(split(&mut caller)?, ways, buffers, |host, memory, [way], [target]| {
        in_tokio(wasi::path_symlink(host, memory, target, target_length, way.folder, way.address, way.length))
    })?;
    count_name(&mut caller, errno, length.saturating_add(target_length))
}
