// Shows `pyramid`, whose level `last` is the picture at its own size.
const map = L.map("picture", {
  crs: L.CRS.Simple,
  maxZoom: pyramid.last + 4,
  attributionControl: false,
});
const bounds = L.latLngBounds(
  map.unproject([0, 0], pyramid.last),
  map.unproject([pyramid.width, pyramid.height], pyramid.last),
);

// Edge tiles may be smaller and inner ones overlap, so each picture lies at its own size in a cell.
const Tiles = L.GridLayer.extend({
  createTile({ x, y, z }, done) {
    const cell = document.createElement("div");
    const span = pyramid.tile * 2 ** (pyramid.last - z);
    cell.style.overflow = "hidden";
    if (x < 0 || y < 0 || x * span >= pyramid.width || y * span >= pyramid.height) {
      setTimeout(() => done(null, cell));
      return cell;
    }
    const image = cell.appendChild(new Image());
    image.alt = "";
    image.draggable = false;
    image.style.cssText = `position: absolute; max-width: none;
      left: ${x ? -pyramid.overlap : 0}px; top: ${y ? -pyramid.overlap : 0}px`;
    image.onload = () => done(null, cell);
    image.onerror = (error) => done(error, cell);
    image.src = `${pyramid.folder}/${z}/${x}${pyramid.separator}${y}.${pyramid.extension}`;
    return cell;
  },
});
new Tiles({ tileSize: pyramid.tile, maxNativeZoom: pyramid.last }).addTo(map);
map.on("zoomend", () =>
  map.getContainer().classList.toggle("enlarged", map.getZoom() > pyramid.last),
);
map.setView(bounds.getCenter(), Math.min(map.getBoundsZoom(bounds), pyramid.last));
