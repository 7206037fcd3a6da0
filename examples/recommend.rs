//! recommend MODEL USER [ITEM...]: loads a saved model, adds the user's latest items, and prints
//! the five best that they have not had.
//!
//!     rustc --edition 2021 recommend.rs -L FOLDER_OF_LIBLORANK
use std::ffi::{c_char, CStr, CString};

const EVENTS: u32 = 100;
const ID_SIZE: u32 = 64;
const LENGTH: usize = 5;

#[link(name = "lorank")]
#[rustfmt::skip]
extern "C" {
    fn lorank_recommender_size(events: u32, users: u32, items: u32, id_size: u32, rank: u32) -> u64;
    fn lorank_recommender_open(shop: *mut u64, size: u64, events: u32, users: u32, items: u32,
        id_size: u32, rank: u32, image: *const u32, image_size: u64, saved: *const u8,
        saved_size: u64) -> i32;
    fn lorank_recommender_add(shop: *mut u64, user: *const c_char, item: *const c_char, time: f64,
        value: f32) -> i32;
    fn lorank_recommender_top(shop: *mut u64, user: *const c_char, keep_seen: u32, count: u32,
        ids: *mut [c_char; ID_SIZE as usize], id_size: u32, scores: *mut f32) -> i32;
    fn lorank_recommender_reason(shop: *const u64) -> *const c_char;
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().collect();
    let [_, path, user, items @ ..] = &arguments[..] else {
        return Err("usage: recommend MODEL USER [ITEM...]".into());
    };
    let user = CString::new(user.as_str())?;
    // An image must be aligned to 4 bytes, which a Vec<u8> does not promise.
    let bytes = std::fs::read(path)?;
    let image: Vec<u32> =
        bytes.chunks_exact(4).map(|b| u32::from_ne_bytes([b[0], b[1], b[2], b[3]])).collect();

    let (mut ids, mut scores) = ([[0; ID_SIZE as usize]; LENGTH], [0.0; LENGTH]);
    unsafe {
        // One user, and rank 0 as it learns nothing. The rest is for a model of any rank.
        let size = lorank_recommender_size(EVENTS, 1, EVENTS, ID_SIZE, 0) + 32 * 1024;
        let mut memory = vec![0; size as usize / 8];
        let shop = memory.as_mut_ptr();
        let check = |status| match status {
            0 => Ok(()),
            _ => Err(CStr::from_ptr(lorank_recommender_reason(shop)).to_string_lossy().into_owned()),
        };
        let (start, image_size, no_save) = (image.as_ptr(), 4 * image.len() as u64, std::ptr::null());
        check(lorank_recommender_open(
            shop, size, EVENTS, 1, EVENTS, ID_SIZE, 0, start, image_size, no_save, 0,
        ))?;
        for (time, item) in items.iter().enumerate() {
            let item = CString::new(item.as_str())?;
            check(lorank_recommender_add(shop, user.as_ptr(), item.as_ptr(), time as f64, 1.0))?;
        }
        let (places, count) = (ids.as_mut_ptr(), LENGTH as u32);
        check(lorank_recommender_top(
            shop, user.as_ptr(), 0, count, places, ID_SIZE, scores.as_mut_ptr(),
        ))?;
        for (id, score) in ids.iter().zip(scores).take_while(|(id, _)| id[0] != 0) {
            println!("{}\t{score}", CStr::from_ptr(id.as_ptr()).to_string_lossy());
        }
    }
    Ok(())
}
