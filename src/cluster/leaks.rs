//! `decontaminate`: every piece is scanned for all the benchmarks.

use serde::{Deserialize, Serialize};

use super::messages::{Inbox, Message, SentMessages};
use super::{ClusterJob, InputPiece};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::io::sink::{PairWriter, Sink};
use crate::job::decontaminate::{DecontaminateSettings, Findings, scan};
use crate::retrieve::leaks::{self, Items};

#[derive(Serialize, Deserialize)]
pub(super) struct Benchmarks {
    names: Vec<String>,
    items: Vec<leaks::Item>,
}

impl Message for Findings {
    const KIND: &str = "findings";
}

impl Benchmarks {
    pub fn read(settings: &DecontaminateSettings, cx: &Context) -> Result<Self> {
        let (names, items) = settings.read_benchmarks(Vec::new(), cx)?;
        Ok(Self { names, items: items.all })
    }

    pub fn summarise(&self, inbox: &Inbox, writer: PairWriter, cx: &Context) -> Result<()> {
        let mut all = Findings { found: Vec::new(), documents: vec![0; self.names.len()] };
        for Findings { found, documents } in inbox.all()? {
            all.found.extend(found);
            all.documents.iter_mut().zip(documents).for_each(|(all, some)| *all += some);
        }
        all.write(&self.names, &self.items, writer, cx)?.publish()
    }
}

impl ClusterJob {
    pub(super) fn decontaminate(
        &self,
        settings: &DecontaminateSettings,
        piece: &InputPiece,
        out: &mut SentMessages,
        cx: &Context,
    ) -> Result<()> {
        let benchmarks =
            self.input_summary.benchmarks.as_ref().ok_or_else(|| Error::usage("the input must be summarised first"))?;
        let (items, mut findings) = (Items::new(benchmarks.items.clone(), settings.min_run, settings.reworded)?, None);
        self.write_shard(piece, out, |input, sink| {
            let (outcome, found) = scan(&benchmarks.names, &items, input, (&sink, self.with_docs), cx)?;
            findings = Some(found);
            sink.finish(&[], cx).map(|()| outcome)
        })?;
        findings.inspect(|findings| out.send(0, findings));
        Ok(())
    }
}
