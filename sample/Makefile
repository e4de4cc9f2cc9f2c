# make DAY=new: report what the stories of new.jsonl took from the archive and from each other, then add them to the archive.
SHELL := bash
.SHELLFLAGS := -o pipefail -c
DAY ?= $(shell date +%F)

$(DAY).done: $(DAY).html
	index-build -o archive.idx --on-duplicate skip archive.idx $(DAY).jsonl
	touch $@

# The archive changes every night, so its age must not make old reports stale.
$(DAY).html: $(DAY).jsonl | archive.idx
	passages --self $< --also archive.idx --skip-same-id --totals --with-docs | render-diff -o $@

archive.idx:
	index-build -o $@ docs.jsonl
