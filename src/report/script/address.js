// The address holds what is open and how the lists are sorted and filtered, so a reload or a link keeps them.

const address = {
  place: "",
  settings: new URLSearchParams(),

  read() {
    const [place, ...settings] = location.hash.slice(1).split("?");
    this.place = place;
    this.settings = new URLSearchParams(settings.join("?"));
  },

  /** The address of another place, with the present settings and any that the place names itself. */
  of(target) {
    const [place, own] = target.split("?");
    const settings = new URLSearchParams(this.settings);
    for (const [name, value] of new URLSearchParams(own)) settings.set(name, value);
    return `#${place}${settings.size ? `?${settings}` : ""}`;
  },

  /** Changes settings, with no new entry in the history. An empty one is removed. */
  set(changes) {
    for (const [name, value] of Object.entries(changes)) {
      if (value) this.settings.set(name, value);
      else this.settings.delete(name);
    }
    history.replaceState(history.state, "", this.of(this.place));
  },

  get(name) {
    return this.settings.get(name) ?? "";
  },
};
