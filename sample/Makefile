# make DAY=new: report on new.jsonl against the archive, then add it to the archive.
SHELL := bash
.SHELLFLAGS := -o pipefail -c
DAY ?= $(shell date +%F)

$(DAY).done: $(DAY).html
	index-build -o archive.idx --on-duplicate skip archive.idx $(DAY).jsonl
	touch $@

# The archive changes every night, so its age must not make old reports stale.
$(DAY).html: $(DAY).jsonl | archive.idx
	query archive.idx $< --skip-same-id --with-docs | render-diff -o $@

archive.idx:
	index-build -o $@ docs.jsonl
