//! Which number of a file's record goes to which number of a kernel's element.

use super::{
    number::Scalar,
    types::{Field, Type, lane_name},
};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A number's type, and its offset in its record or element.
type Slot = (Scalar, usize);

#[derive(Clone, Copy, Debug, Hash, Serialize, Deserialize)]
pub struct Move {
    pub from: Slot,
    pub to: Slot,
}

impl Move {
    pub fn stays_in_place(&self) -> bool {
        self.from.1 == self.to.1 && self.from.0.size() == self.to.0.size()
    }
}

/// A path without its indices, so that `a[1].b` is the second of the fields called `a.b`.
fn name(field: &Field) -> String {
    let parts = field.path.split('.').map(|part| part.split('[').next().unwrap_or(part));
    parts.collect::<Vec<_>>().join(".")
}

/// The numbers of `ty` under each name, in order.
fn by_name(ty: &Type) -> BTreeMap<String, Vec<Slot>> {
    let mut all = BTreeMap::<_, Vec<_>>::new();
    ty.fields.iter().for_each(|field| all.entry(name(field)).or_default().extend(field.numbers()));
    all
}

/// The numbers under `name`, or else under the one name that differs from it only in letter case and underscores.
fn find<'a>(offered: &'a BTreeMap<String, Vec<Slot>>, name: &str) -> Option<&'a Vec<Slot>> {
    let plain = |name: &str| name.replace('_', "").to_lowercase();
    offered.get(name).or_else(|| {
        let mut alike = offered.iter().filter(|(own, _)| plain(own) == plain(name)).map(|(_, numbers)| numbers);
        alike.next().filter(|_| alike.next().is_none())
    })
}

pub struct Conversion {
    pub moves: Vec<Move>,
    /// The kernel's fields that the file has no name for, and that are taken by their position.
    pub guessed: Vec<String>,
}

/// Fields are matched by name. Those that the file calls otherwise are taken in order, if both have as
/// many numbers and no name speaks against that.
pub fn conversion(record: &Type, element: &Type) -> Result<Conversion, String> {
    let offered = by_name(record);
    let mut wanted = BTreeMap::<_, Vec<_>>::new();
    element.fields.iter().for_each(|field| wanted.entry(name(field)).or_default().push(field));
    let (mut named, mut missing) = (Vec::new(), Vec::new());
    for (name, fields) in &wanted {
        match sources(name, fields, &offered)? {
            Some(from) => {
                let to = fields.iter().flat_map(|field| field.numbers());
                named.extend(from.into_iter().zip(to).map(|(from, to)| Move { from, to }));
            }
            None => missing.push(name.trim_start_matches('.')),
        }
    }
    if missing.is_empty() {
        return Ok(Conversion { moves: named, guessed: Vec::new() });
    }
    let count = |ty: &Type| ty.fields.iter().map(|field| field.lanes).sum::<usize>();
    let in_order: BTreeMap<usize, Move> =
        record.numbers().zip(element.numbers()).map(|(from, to)| (to.1, Move { from, to })).collect();
    let agrees = |by_name: &Move| in_order.get(&by_name.to.1).is_some_and(|step| step.from == by_name.from);
    if count(record) == count(element) && named.iter().all(agrees) {
        // NumPy calls unnamed fields f0, f1 and so on. A vector's lanes have only their order.
        let has_names = !offered.contains_key(".f0");
        let guessed = missing.into_iter().filter(|name| has_names && !name.is_empty()).map(String::from).collect();
        return Ok(Conversion { moves: in_order.into_values().collect(), guessed });
    }
    let names: Vec<_> = offered.keys().map(|name| name.trim_start_matches('.')).collect();
    Err(match missing[0] {
        "" => format!("the file's records have {} numbers, and {} has {}", count(record), element.name, count(element)),
        lacking => format!("the file's records have no numbers called `{lacking}`; they have {}", names.join(", ")),
    })
}

/// The file's numbers for the `fields` called `name`: its field of that name, or one field for each lane.
fn sources(name: &str, fields: &[&Field], offered: &BTreeMap<String, Vec<Slot>>) -> Result<Option<Vec<Slot>>, String> {
    let (count, lanes) = (fields.len(), fields[0].lanes);
    if let Some(numbers) = find(offered, name) {
        // Hosts often keep a vector of three in the room of four.
        let stride = if lanes == 3 && numbers.len() == 4 * count { 4 } else { lanes };
        if numbers.len() != stride * count {
            let (name, has, needs) = (name.trim_start_matches('.'), numbers.len(), lanes * count);
            return Err(format!("`{name}` has {has} numbers in the file's records, and {needs} in the kernel's"));
        }
        return Ok(Some(numbers.chunks(stride).flat_map(|vector| &vector[..lanes]).copied().collect()));
    }
    let lane = |lane: usize| {
        let spellings = [lane_name(lane, lanes), format!("s{lane:x}")];
        let found = spellings.iter().find_map(|lane| find(offered, &format!("{name}.{lane}")));
        found.filter(|numbers| numbers.len() == count)
    };
    let Some(each_lane) = (0..lanes).map(lane).collect::<Option<Vec<_>>>() else { return Ok(None) };
    Ok(Some((0..count).flat_map(|index| each_lane.iter().map(move |numbers| numbers[index])).collect()))
}
