//! The stop words and the light stemmer of `-l la`. Snowball and NLTK have neither.
//!
//! Both see words with u for v and i for j. They are part of the recipe, and so of the index format.

/// Prepositions, conjunctions, the commonest pronouns and adverbs, and forms of "esse".
pub(super) const STOP_WORDS: &str = "a ab ac ad an ante apud at atque aut autem cum cur de dum e ea eam eas ego ei eis eius \
    enim eo eorum eos erant erat ergo es esse est et etiam eum ex fuit haec hic his hoc iam id igitur illa ille illud in \
    inter ipse is ita me mihi nam ne nec neque nisi nobis non nos nunc ob per post pro qua quae quam quem qui quia quibus \
    quid quidem quis quo quod quoque se sed si sibi sic sicut sine sit sub sum sunt super tam tamen te tibi tu tum tunc \
    ubi ut uel uero uobis uos";

/// The endings of nouns and adjectives, and the commonest endings of verbs. The longest that fits is removed.
const ENDINGS: &str = "a ae am arum as e ebus ei em erum es i ia ibus is ium o orum os u ua um us uum \
    at ant et ent it unt iunt amus emus imus atis etis itis are ere ire ari eri iri atur antur etur entur itur untur \
    abat abant ebat ebant auit auerunt erunt";

/// The fewest bytes that a stem keeps. With fewer, unrelated short words would fall together.
const MIN_STEM: usize = 3;

/// The words that end in "que" without meaning "and", and are long enough to lose it.
const WHOLE_WITH_QUE: &str = "absque cuiusque denique itaque plerumque quaeque quemque quisque quodque quidque \
    ubique undique uterque utique utraque utrumque";

/// Removes the enclitic "que", and then one ending.
pub(super) fn stem(word: &str) -> &str {
    let without = |word: &'_ str, ending: &str| word.strip_suffix(ending).map(str::len).filter(|&len| len >= MIN_STEM);
    let is_whole = || WHOLE_WITH_QUE.split(' ').any(|whole| whole == word);
    let word = without(word, "que").filter(|_| !is_whole()).map_or(word, |len| &word[..len]);
    ENDINGS.split(' ').filter_map(|ending| without(word, ending)).min().map_or(word, |len| &word[..len])
}
