// Colour maps, as evenly spaced stops.

/**
 * Samples of viridis (van der Walt and Smith, CC0), in which equal steps in value look like equal steps in
 * colour. Its darkest tenth is left out, since shading does not show there.
 */
const SEQUENTIAL = ["#482475", "#3f4788", "#31668e", "#26828e", "#1e9c89", "#34b679", "#6ccd5a", "#b5de2b", "#fde725"];
/** For signed fields: lightest at zero, and equally dark at equal magnitudes. */
const DIVERGING = ["#1f4e9e", "#4179c2", "#78a5dc", "#b5cdea", "#ecebe8", "#eec0ae", "#e08e74", "#c45743", "#971d22"];

const BODY_COLOURS = ["#4fb6b0", "#f0a857", "#7f9be6", "#e37f92", "#9cc465", "#b58ddb", "#d9c55a", "#8fa3b3"];
/** Hues that the sequential map lacks. */
const FIXTURE_COLOURS = ["#ff6b3d", "#f0459c", "#38b6ff", "#c08a52", "#b78cff", "#e02d2d"];
const CARRIER_COLOUR = "#e8590c";

const cycle = (colours, index) => colours[index % colours.length];
const channels = (hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16) / 255);
const themeColour = (name) => channels(getComputedStyle(document.body).getPropertyValue(name).trim());
