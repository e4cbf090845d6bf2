//! A data section in; out, its bytes as one string, and the address of each.

use wasmparser::{Data, DataKind, DataSectionReader, Operator};

use crate::wasm::sections::Section;

#[derive(Default)]
pub struct Image {
    /// The segments end to end: those at known addresses in address order, then the others.
    pub bytes: Vec<u8>,
    pub segments: Vec<Segment>,
    /// How many of the segments have a known address.
    placed: usize,
}

pub struct Segment {
    pub index: u32,
    /// Known for an active segment at a constant offset in the first memory.
    pub address: Option<u64>,
    /// Where the segment starts in the image.
    pub start: usize,
    pub length: usize,
}

impl Image {
    pub fn read(section: &Section) -> Self {
        let segments = DataSectionReader::new(section.reader()).into_iter().flatten();
        let mut segments: Vec<(u32, Data)> = (0..).zip(segments.map_while(Result::ok)).collect();
        segments.sort_by_cached_key(|(_, data)| (address(data).is_none(), address(data)));
        let mut image = Self::default();
        for (index, data) in segments {
            image.placed += usize::from(address(&data).is_some());
            image.segments.push(Segment {
                index,
                address: address(&data),
                start: image.bytes.len(),
                length: data.data.len(),
            });
            image.bytes.extend_from_slice(data.data);
        }
        image
    }

    /// The position in the image of the byte at `address`.
    pub fn position(&self, address: u64) -> Option<usize> {
        let placed = &self.segments[..self.placed];
        let after = placed.partition_point(|segment| segment.address <= Some(address));
        let segment = &placed[after.checked_sub(1)?];
        let offset = address - segment.address?;
        (offset < segment.length as u64).then(|| segment.start + offset as usize)
    }

    /// The segment that holds `position`; the last one, for the end of the image.
    pub fn segment_at(&self, position: usize) -> Option<&Segment> {
        let after = self.segments.partition_point(|segment| segment.start <= position);
        self.segments.get(after.checked_sub(1)?)
    }

    pub fn address(&self, position: usize) -> Option<u64> {
        let segment = self.segment_at(position)?;
        segment.address?.checked_add((position - segment.start) as u64)
    }

    /// The first address above all the data.
    pub fn end_address(&self) -> Option<u64> {
        let last = self.segments[..self.placed].last()?;
        last.address?.checked_add(last.length as u64)
    }

    /// Says where `position` is, for a reader.
    pub fn location(&self, position: usize) -> String {
        match (self.address(position), self.segment_at(position)) {
            (Some(address), _) => format!("{address:#x}"),
            (None, Some(segment)) => format!("data[{}]+{:#x}", segment.index, position - segment.start),
            (None, None) => "no data".to_owned(),
        }
    }

    /// The address and length of each segment.
    pub fn layout(&self) -> impl Iterator<Item = (Option<u64>, usize)> {
        self.segments.iter().map(|segment| (segment.address, segment.length))
    }

    /// The index of each segment, which decides among those that overlap.
    pub fn indices(&self) -> impl Iterator<Item = u32> {
        self.segments.iter().map(|segment| segment.index)
    }
}

fn address(data: &Data) -> Option<u64> {
    let DataKind::Active { memory_index: 0, offset_expr } = &data.kind else {
        return None;
    };
    let mut operators = offset_expr.get_operators_reader();
    match (operators.read().ok()?, operators.read().ok()?) {
        (Operator::I32Const { value }, Operator::End) => Some(u64::from(value as u32)),
        (Operator::I64Const { value }, Operator::End) => Some(value as u64),
        _ => None,
    }
}
