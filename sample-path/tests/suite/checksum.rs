//! The checksum that stored formats carry.

use sample_path::checksum;

#[test]
fn the_checksum_is_fnv_1a_by_its_published_vectors() {
    let sums = ["", "a", "foobar"].map(|text| checksum(text.as_bytes()));
    assert_eq!(sums, [0x811c_9dc5, 0xe40c_292c, 0xbf9c_f968]);
}
