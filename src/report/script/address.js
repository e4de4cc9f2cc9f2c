// The address holds what is open, what is set aside, and how the lists are sorted and filtered, so a reload or a link keeps them.

const address = {
  place: "",
  settings: null,

  read() {
    const [place, ...settings] = location.hash.slice(1).split("?");
    const setAside = this.settings?.get("aside");
    // An entry of the history that has been shown before may be older than what has been set aside since.
    const isRevisit = this.settings !== null && history.state?.wasShown;
    this.place = place;
    this.settings = new URLSearchParams(settings.join("?"));
    this.set(isRevisit ? { aside: setAside } : {});
  },

  /** The address of another place, with the present settings and any that the place names itself. */
  of(target) {
    const [place, own] = target.split("?");
    const settings = new URLSearchParams(this.settings);
    changeSettings(settings, new URLSearchParams(own));
    return `#${place}${settings.size ? `?${settings}` : ""}`;
  },

  /** Makes `anchor` lead to a place, with whatever settings there are when it is followed or copied. */
  link(anchor, target) {
    anchor.dataset.place = target;
    anchor.href = this.of(target);
    return anchor;
  },

  /** Changes settings, with no new entry in the history. */
  set(changes) {
    changeSettings(this.settings, Object.entries(changes));
    history.replaceState({ wasShown: true }, "", this.place || this.settings.size ? this.of(this.place) : location.href.split("#")[0]);
    this.updateLinks();
  },

  updateLinks() {
    for (const anchor of document.querySelectorAll("a[data-place]")) anchor.href = this.of(anchor.dataset.place);
  },

  get(name) {
    return this.settings.get(name) ?? "";
  },
};

/** A setting whose new value is empty is removed. */
function changeSettings(settings, changes) {
  for (const [name, value] of changes) {
    if (value) settings.set(name, value);
    else settings.delete(name);
  }
}
