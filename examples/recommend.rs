//! recommend MODEL USER: loads a saved model and prints the user's five best items.
//!
//!     rustc --edition 2021 recommend.rs -L FOLDER_OF_LIBLORANK
//!
//! The declarations mirror the parts of lorank.h that this needs, on a 64-bit target. A larger
//! program would have bindgen write them.
use std::ffi::{c_char, c_void, CStr};
use std::mem::{size_of, size_of_val, zeroed};
use std::ptr::{null, null_mut};

const ITEMS: u32 = 0;
const USERS: u32 = 1;
const BEST_ISA: u32 = 0;

#[repr(C)]
struct Error {
    status: i32,
    index: u32,
    needed: u64,
    reason: [c_char; 112],
}
#[repr(C)]
struct Text {
    bytes: *const u8,
    size: u32,
}
#[repr(C)]
struct Model {
    size: u32,
    rest: [u64; 44],
}
#[repr(C)]
struct Query {
    size: u32,
    count: u32,
    users: *const u32,
    rest: [u64; 11],
}
#[repr(C)]
struct List {
    capacity: u32,
    rows: *mut u32,
    scores: *mut f32,
    counts: *mut u32,
}
#[repr(C)]
struct Workspace {
    scratch: *mut u64,
    size: u64,
    executor: *const c_void,
    shards: *const c_void,
}

#[link(name = "lorank")]
extern "C" {
    fn lorank_model_open(
        model: &mut Model,
        image: *const u32,
        size: u64,
        isa: u32,
        error: &mut Error,
    ) -> i32;
    fn lorank_model_find(
        model: &Model,
        side: u32,
        id: Text,
        row: &mut u32,
        error: &mut Error,
    ) -> i32;
    fn lorank_model_top(
        model: &Model,
        query: &Query,
        list: &List,
        workspace: &Workspace,
        error: &mut Error,
    ) -> i32;
    fn lorank_model_name(
        model: &Model,
        side: u32,
        row: u32,
        id: &mut Text,
        label: *mut Text,
        error: &mut Error,
    ) -> i32;
}

/// Turns a call's status into a Result that holds its reason.
unsafe fn check(call: impl FnOnce(&mut Error) -> i32) -> Result<(), String> {
    let mut error = zeroed();
    match call(&mut error) {
        0 => Ok(()),
        _ => Err(CStr::from_ptr(error.reason.as_ptr()).to_string_lossy().into()),
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().collect();
    let [_, path, user_id] = &arguments[..] else {
        return Err("usage: recommend MODEL USER".into());
    };
    // An image must be aligned to 4 bytes, which a Vec<u8> does not promise.
    let bytes = std::fs::read(path)?;
    let image: Vec<u32> =
        bytes.chunks_exact(4).map(|b| u32::from_ne_bytes([b[0], b[1], b[2], b[3]])).collect();

    let (mut user, mut count, mut items, mut scores) = (0, 0, [0; 5], [0.0; 5]);
    let mut scratch = vec![0; 1 << 14]; // More than LORANK_SERVING_SCRATCH at any rank.
    unsafe {
        let mut model = Model { size: size_of::<Model>() as u32, ..zeroed() };
        check(|error| {
            lorank_model_open(&mut model, image.as_ptr(), 4 * image.len() as u64, BEST_ISA, error)
        })?;
        let id = Text { bytes: user_id.as_ptr(), size: user_id.len() as u32 };
        check(|error| lorank_model_find(&model, USERS, id, &mut user, error))?;

        let query = Query { size: size_of::<Query>() as u32, count: 1, users: &user, ..zeroed() };
        let list = List {
            capacity: 5,
            rows: items.as_mut_ptr(),
            scores: scores.as_mut_ptr(),
            counts: &mut count,
        };
        let size = size_of_val(&scratch[..]) as u64;
        let workspace =
            Workspace { scratch: scratch.as_mut_ptr(), size, executor: null(), shards: null() };
        check(|error| lorank_model_top(&model, &query, &list, &workspace, error))?;

        for (&item, score) in items.iter().zip(scores).take(count as usize) {
            let mut id = Text { bytes: null(), size: 0 };
            check(|error| lorank_model_name(&model, ITEMS, item, &mut id, null_mut(), error))?;
            let id = if id.size == 0 {
                &[]
            } else {
                std::slice::from_raw_parts(id.bytes, id.size as usize)
            };
            println!("{}\t{score}", String::from_utf8_lossy(id));
        }
    }
    Ok(())
}
