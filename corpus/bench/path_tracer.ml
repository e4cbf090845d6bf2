(* ---- Helpers *)

let grid height width item =
  Array.init height (fun y -> Array.init width (fun x -> item y x))

(* Float.min and Float.max call C to look at a sign. *)
let[@inline] smaller (a : float) b = if a < b then a else b
let[@inline] larger (a : float) b = if a > b then a else b
let[@inline] saturate x = larger 0.0 (smaller 1.0 x)
let[@inline] mix a b share = a +. (b -. a) *. share
let radians degrees = degrees *. Float.pi /. 180.0

let smooth_step low high x =
  let share = saturate ((x -. low) /. (high -. low)) in
  share *. share *. (3.0 -. 2.0 *. share)

let far = 1e9
let near = 1e-4

(* ---- Vectors, which are also points and colours *)

type vector = { x : float; y : float; z : float }

let[@inline] vector x y z = { x; y; z }
let grey level = vector level level level
let black = grey 0.0
let white = grey 1.0
let up = vector 0.0 1.0 0.0

let[@inline] add a b = vector (a.x +. b.x) (a.y +. b.y) (a.z +. b.z)
let[@inline] sub a b = vector (a.x -. b.x) (a.y -. b.y) (a.z -. b.z)
let[@inline] times a b = vector (a.x *. b.x) (a.y *. b.y) (a.z *. b.z)
let[@inline] scale a k = vector (a.x *. k) (a.y *. k) (a.z *. k)
let[@inline] dot a b = a.x *. b.x +. a.y *. b.y +. a.z *. b.z
let[@inline] length_of a = sqrt (dot a a)
let[@inline] normalise a = scale a (1.0 /. length_of a)
let[@inline] lesser a b = vector (smaller a.x b.x) (smaller a.y b.y) (smaller a.z b.z)
let[@inline] greater a b = vector (larger a.x b.x) (larger a.y b.y) (larger a.z b.z)
let[@inline] luminance colour = 0.2126 *. colour.x +. 0.7152 *. colour.y +. 0.0722 *. colour.z

let[@inline] along start way k =
  vector (start.x +. way.x *. k) (start.y +. way.y *. k) (start.z +. way.z *. k)

let[@inline] cross a b =
  vector (a.y *. b.z -. a.z *. b.y) (a.z *. b.x -. a.x *. b.z) (a.x *. b.y -. a.y *. b.x)

let[@inline] blend a b share =
  vector (mix a.x b.x share) (mix a.y b.y share) (mix a.z b.z share)

let[@inline] component a axis = if axis = 0 then a.x else if axis = 1 then a.y else a.z
let[@inline] reflect way normal = along way normal (-2.0 *. dot way normal)

let around pole a b c =
  let helper = if Float.abs pole.x > 0.9 then up else vector 1.0 0.0 0.0 in
  let first = normalise (cross helper pole) in
  along (along (scale first a) (cross pole first) b) pole c

(* ---- Placements: a rotation, a uniform scaling and a shift *)

type placement = { row_x : vector; row_y : vector; row_z : vector; shift : vector }

let unmoved = { row_x = vector 1.0 0.0 0.0; row_y = up; row_z = vector 0.0 0.0 1.0; shift = black }

let[@inline] transform_direction placement way =
  vector (dot placement.row_x way) (dot placement.row_y way) (dot placement.row_z way)

let[@inline] transform_point placement point =
  add (transform_direction placement point) placement.shift

let followed_by first second =
  let row weights =
    along (along (scale first.row_x weights.x) first.row_y weights.y) first.row_z weights.z in
  {
    row_x = row second.row_x; row_y = row second.row_y; row_z = row second.row_z;
    shift = transform_point second first.shift
  }

let in_turn placements = List.fold_left followed_by unmoved placements
let moved_to point = { unmoved with shift = point }

let scaled_by k =
  { unmoved with row_x = vector k 0.0 0.0; row_y = vector 0.0 k 0.0; row_z = vector 0.0 0.0 k }

let pitched degrees =
  let (sine, cosine) = (sin (radians degrees), cos (radians degrees)) in
  { unmoved with row_y = vector 0.0 cosine (-.sine); row_z = vector 0.0 sine cosine }

let turned degrees =
  let (sine, cosine) = (sin (radians degrees), cos (radians degrees)) in
  { unmoved with row_x = vector cosine 0.0 sine; row_z = vector (-.sine) 0.0 cosine }

(* ---- Chance, from Park and Miller's generator *)

let seeded seed = ref (1 + (seed * 7919 + 104729) * (seed + 31) mod 2147483646)

let next_state chance = chance := !chance * 48271 mod 2147483647; !chance
let[@inline] uniform chance = float_of_int (next_state chance) /. 2147483647.0
let between chance low high = mix low high (uniform chance)

let in_disc chance =
  let radius = sqrt (uniform chance) in
  let angle = 2.0 *. Float.pi *. uniform chance in
  (radius *. cos angle, radius *. sin angle)

let diffuse_direction chance normal =
  let (a, b) = in_disc chance in
  around normal a b (sqrt (larger 0.0 (1.0 -. a *. a -. b *. b)))

let direction_at chance pole cosine =
  let sine = sqrt (larger 0.0 (1.0 -. cosine *. cosine)) in
  let angle = 2.0 *. Float.pi *. uniform chance in
  around pole (sine *. cos angle) (sine *. sin angle) cosine

let in_cone chance pole least_cosine =
  direction_at chance pole (between chance least_cosine 1.0)

let in_lobe chance pole sharpness =
  direction_at chance pole (Float.pow (uniform chance) (1.0 /. (sharpness +. 1.0)))

(* ---- Gradient noise *)

let shuffled =
  let (items, chance) = (Array.init 256 (fun i -> i), seeded 5) in
  for i = 1 to 255 do
    let other = next_state chance mod (i + 1) in
    let held = items.(i) in
    items.(i) <- items.(other); items.(other) <- held
  done;
  items

let gradients = let chance = seeded 6 in Array.init 256 (fun i -> in_cone chance up (-1.0))

let hashed n = shuffled.(n land 255)
let[@inline] fade t = t *. t *. t *. (t *. (t *. 6.0 -. 15.0) +. 10.0)

let[@inline] gradient corner x y z =
  dot (gradients.(hashed corner)) (vector x y z)

let noise point =
  let low = vector (floor point.x) (floor point.y) (floor point.z) in
  let rest = sub point low in
  let (i, j, k) = (int_of_float low.x, int_of_float low.y, int_of_float low.z) in
  let edge dj dk =
    let start = hashed (hashed (k + dk) + j + dj) + i in
    let (y, z) = (rest.y -. float_of_int dj, rest.z -. float_of_int dk) in
    mix (gradient start rest.x y z) (gradient (start + 1) (rest.x -. 1.0) y z) (fade rest.x) in
  let share = fade rest.y in
  mix (mix (edge 0 0) (edge 1 0) share) (mix (edge 0 1) (edge 1 1) share) (fade rest.z)

let rec fractal point octaves =
  if octaves = 0 then 0.0 else noise point +. 0.5 *. fractal (scale point 2.03) (octaves - 1)

(* ---- Textures and materials *)

type texture =
  | Plain of vector
  | Checks of float * texture * texture
  | Marble of float * texture * texture
  | Rings of float * texture * texture
  | ByHeight of float * float * texture * texture
  | Mottled of float * texture

let rec colour_at texture point =
  match texture with
  | Plain colour -> colour
  | Checks (size, one, other) ->
    let steps = floor (point.x /. size) +. floor (point.y /. size) +. floor (point.z /. size) in
    colour_at (if int_of_float steps mod 2 = 0 then one else other) point
  | Marble (frequency, stone, vein) ->
    let wave = sin (frequency *. point.x +. 9.0 *. fractal (scale point 1.5) 3) in
    mixed stone vein point (smooth_step 0.4 1.0 wave)
  | Rings (frequency, early, late) ->
    let radius = frequency *. sqrt (point.x *. point.x +. point.z *. point.z) +. noise (scale point 3.0) in
    mixed early late point (radius -. floor radius)
  | ByHeight (low, high, below, above) -> mixed below above point (smooth_step low high point.y)
  | Mottled (frequency, base) ->
    scale (colour_at base point) (0.85 +. 0.4 *. fractal (scale point frequency) 2)

and mixed one other point share =
  if share <= 0.0 then colour_at one point
  else if share >= 1.0 then colour_at other point
  else blend (colour_at one point) (colour_at other point) share

type material =
  | Matte of texture
  | Metal of texture * float
  | Glass of float * vector
  | Varnished of float * material
  | Rippled of float * float * material
  | Glowing of vector

(* ---- Rays and boxes *)

type ray = { origin : vector; way : vector; inverse : vector }

let ray_from origin way =
  { origin; way; inverse = vector (1.0 /. way.x) (1.0 /. way.y) (1.0 /. way.z) }

type bounds = { low : vector; high : vector }

let no_bounds = { low = grey far; high = grey (-.far) }
let union a b = { low = lesser a.low b.low; high = greater a.high b.high }
let including bounds point = union bounds { low = point; high = point }
let centre_of bounds = blend bounds.low bounds.high 0.5

let padded bounds margin =
  { low = sub bounds.low margin; high = add bounds.high margin }

let half_area bounds =
  let side = greater black (sub bounds.high bounds.low) in
  side.x *. side.y +. side.y *. side.z +. side.z *. side.x

let longest_axis bounds =
  let side = sub bounds.high bounds.low in
  if side.x >= side.y && side.x >= side.z then 0 else if side.y >= side.z then 1 else 2

let[@inline] crossing bounds ray =
  let one = times (sub bounds.low ray.origin) ray.inverse in
  let other = times (sub bounds.high ray.origin) ray.inverse in
  let (first, last) = (lesser one other, greater one other) in
  (larger first.x (larger first.y first.z), smaller last.x (smaller last.y last.z))

let is_crossed bounds ray limit =
  let (enters, leaves) = crossing bounds ray in
  larger enters 0.0 <= smaller leaves limit

(* ---- Sculptures, each given by how far at least any point is from it *)

type sculpture =
  | Ball of float
  | Pebble of vector * float
  | Hoop of float * float
  | Shifted of vector * sculpture
  | Twisted of float * sculpture
  | Melded of float * sculpture * sculpture
  | Carved of sculpture * sculpture

let rec clearance sculpture point =
  match sculpture with
  | Ball radius -> length_of point -. radius
  | Pebble (half, radius) ->
    let beyond = sub (vector (Float.abs point.x) (Float.abs point.y) (Float.abs point.z)) half in
    length_of (greater beyond black) +. smaller 0.0 (larger beyond.x (larger beyond.y beyond.z)) -. radius
  | Hoop (radius, thickness) ->
    let outward = sqrt (point.x *. point.x +. point.y *. point.y) -. radius in
    sqrt (outward *. outward +. point.z *. point.z) -. thickness
  | Shifted (shift, inner) -> clearance inner (sub point shift)
  | Twisted (rate, inner) ->
    let (sine, cosine) = (sin (rate *. point.y), cos (rate *. point.y)) in
    let (x, z) = (cosine *. point.x -. sine *. point.z, sine *. point.x +. cosine *. point.z) in
    0.8 *. clearance inner (vector x point.y z)
  | Melded (width, one, other) ->
    let (first, second) = (clearance one point, clearance other point) in
    let overlap = larger 0.0 (width -. Float.abs (first -. second)) in
    smaller first second -. 0.25 *. overlap *. overlap /. width
  | Carved (whole, hole) -> larger (clearance whole point) (0.0 -. clearance hole point)

let touching = 0.002
let most_strides = 60

let to_sculpture sculpture bounds ray =
  let (enters, leaves) = crossing bounds ray in
  let origin = sub ray.origin (centre_of bounds) in
  let rec march distance strides =
    if distance > leaves || strides = most_strides then far
    else
      let stride = clearance sculpture (along origin ray.way distance) in
      if stride < touching then distance else march (distance +. stride) (strides + 1) in
  march (larger enters (20.0 *. touching)) 0

let slope_of quantity point =
  let here = quantity point in
  let change way = (quantity (along point way touching) -. here) /. touching in
  vector (change unmoved.row_x) (change unmoved.row_y) (change unmoved.row_z)

(* ---- Shapes *)

type vertex = { position : vector; facing : vector }

type shape =
  | Sphere of vector * float
  | Triangle of vertex * vertex * vertex
  | Block of bounds
  | Sculpted of sculpture * bounds
  | Disc of vector * vector * float
  | Column of vector * float * float

type solid = { shape : shape; material : material; bounds : bounds }

let bounds_of shape =
  match shape with
  | Sphere (centre, radius) | Disc (centre, _, radius) -> padded (including no_bounds centre) (grey radius)
  | Triangle (a, b, c) ->
    padded (List.fold_left including no_bounds [a.position; b.position; c.position]) (grey near)
  | Block bounds | Sculpted (_, bounds) -> bounds
  | Column (base, radius, height) ->
    padded { low = base; high = along base up height } (vector radius 0.0 radius)

let solid material shape =
  { shape; material; bounds = bounds_of shape }

let ahead first second =
  if first > near then first else if second > near then second else far

let to_sphere centre radius ray =
  let offset = sub centre ray.origin in
  let closest = dot offset ray.way in
  let squared = closest *. closest -. dot offset offset +. radius *. radius in
  if squared < 0.0 then far else ahead (closest -. sqrt squared) (closest +. sqrt squared)

let to_triangle a b c ray =
  let (side, other_side) = (sub b a, sub c a) in
  let across = cross ray.way other_side in
  let inverse = 1.0 /. dot side across in
  let offset = sub ray.origin a in
  let u = dot offset across *. inverse in
  if not (u >= 0.0 && u <= 1.0) then far
  else
    let upright = cross offset side in
    let v = dot ray.way upright *. inverse in
    if v < 0.0 || u +. v > 1.0 then far else ahead (dot other_side upright *. inverse) far

let to_block bounds ray =
  let (enters, leaves) = crossing bounds ray in
  if enters > leaves then far else ahead enters leaves

let to_disc centre normal radius ray =
  let distance = dot (sub centre ray.origin) normal /. dot ray.way normal in
  let offset = sub (along ray.origin ray.way distance) centre in
  if dot offset offset <= radius *. radius then ahead distance far else far

let to_column base radius height ray =
  let offset = sub ray.origin base in
  let level = ray.way.x *. ray.way.x +. ray.way.z *. ray.way.z in
  let closest = (-.offset.x *. ray.way.x -. offset.z *. ray.way.z) /. level in
  let outside = offset.x *. offset.x +. offset.z *. offset.z -. radius *. radius in
  let squared = closest *. closest -. outside /. level in
  let on_wall distance =
    let rise = offset.y +. ray.way.y *. distance in
    if rise >= 0.0 && rise <= height then distance else 0.0 in
  if squared < 0.0 then far
  else ahead (on_wall (closest -. sqrt squared)) (on_wall (closest +. sqrt squared))

let distance_to shape ray =
  match shape with
  | Sphere (centre, radius) -> to_sphere centre radius ray
  | Triangle (a, b, c) -> to_triangle a.position b.position c.position ray
  | Block bounds -> to_block bounds ray
  | Sculpted (sculpture, bounds) -> to_sculpture sculpture bounds ray
  | Disc (centre, normal, radius) -> to_disc centre normal radius ray
  | Column (base, radius, height) -> to_column base radius height ray

let triangle_normal a b c point =
  let opposite one other =
    length_of (cross (sub one.position point) (sub other.position point)) in
  normalise (along (along (scale a.facing (opposite b c)) b.facing (opposite c a)) c.facing (opposite a b))

let block_normal bounds point =
  let (offset, side) = (sub point (centre_of bounds), sub bounds.high bounds.low) in
  let (x, y, z) = (Float.abs offset.x /. side.x, Float.abs offset.y /. side.y, Float.abs offset.z /. side.z) in
  normalise (
    if x >= y && x >= z then vector offset.x 0.0 0.0
    else if y >= z then vector 0.0 offset.y 0.0
    else vector 0.0 0.0 offset.z)

let outward_normal shape point =
  match shape with
  | Sphere (centre, radius) -> scale (sub point centre) (1.0 /. radius)
  | Triangle (a, b, c) -> triangle_normal a b c point
  | Block bounds -> block_normal bounds point
  | Sculpted (sculpture, bounds) -> normalise (slope_of (clearance sculpture) (sub point (centre_of bounds)))
  | Disc (_, normal, _) -> normal
  | Column (base, radius, _) -> vector ((point.x -. base.x) /. radius) 0.0 ((point.z -. base.z) /. radius)

(* ---- Meshes *)

type mesh = { points : vector array; faces : (int * int * int) list }

let point_normals mesh =
  let sums = Array.map (fun point -> black) mesh.points in
  List.iter (fun face ->
    let (a, b, c) = face in
    let corner = mesh.points.(a) in
    let normal = cross (sub mesh.points.(b) corner) (sub mesh.points.(c) corner) in
    List.iter (fun index -> sums.(index) <- add sums.(index) normal) [a; b; c]) mesh.faces;
  Array.map normalise sums

let mesh_solids material placement mesh =
  let placed = { mesh with points = Array.map (transform_point placement) mesh.points } in
  let normals = point_normals placed in
  let vertices = Array.init (Array.length normals) (fun index ->
    { position = placed.points.(index); facing = normals.(index) }) in
  List.map (fun face ->
    let (a, b, c) = face in
    solid material (Triangle (vertices.(a), vertices.(b), vertices.(c)))) mesh.faces

let sheet rows columns is_closed point =
  let index row column = row mod rows * columns + column mod columns in
  let spare = if is_closed then 1 else 2 in
  let faces = ref [] in
  for row = 0 to rows - spare do
    for column = 0 to columns - spare do
      let (a, b) = (index row column, index (row + 1) column) in
      let (c, d) = (index (row + 1) (column + 1), index row (column + 1)) in
      faces := (a, b, c) :: (a, c, d) :: !faces
    done
  done;
  { points = Array.init (rows * columns) (fun n -> point (n / columns) (n mod columns)); faces = !faces }

let share_of_turn step steps = 2.0 *. Float.pi *. float_of_int step /. float_of_int steps

let tube curve radius rings sides =
  sheet rings sides true (fun ring side ->
    let (at, angle) = (share_of_turn ring rings, share_of_turn side sides) in
    let centre = curve at in
    let forward = normalise (sub (curve (at +. 0.01)) centre) in
    let sideways = normalise (cross forward up) in
    along (along centre sideways (radius *. cos angle)) (cross sideways forward) (radius *. sin angle))

let circle angle = vector (cos angle) 0.0 (sin angle)

let trefoil angle =
  along (scale (circle (2.0 *. angle)) (2.0 +. cos (3.0 *. angle))) up (sin (3.0 *. angle))

let octahedron = {
  points = Array.of_list [
    vector 1.0 0.0 0.0; vector 0.0 0.0 1.0; vector (-1.0) 0.0 0.0; vector 0.0 0.0 (-1.0);
    up; vector 0.0 (-1.0) 0.0
  ];
  faces = [(0, 4, 1); (1, 4, 2); (2, 4, 3); (3, 4, 0); (1, 5, 0); (2, 5, 1); (3, 5, 2); (0, 5, 3)]
}

let subdivide mesh =
  let (points, middles) = (Dynarray.create (), Hashtbl.create 16) in
  let middle a b =
    let edge = (Int.min a b, Int.max a b) in
    if not (Hashtbl.mem middles edge) then begin
      Hashtbl.replace middles edge (Dynarray.length points);
      Dynarray.add_last points (normalise (add (Dynarray.get points a) (Dynarray.get points b)))
    end;
    Hashtbl.find middles edge in
  let _ = Array.iter (Dynarray.add_last points) mesh.points in
  let faces = List.concat_map (fun face ->
    let (a, b, c) = face in
    let ab = middle a b in
    let bc = middle b c in
    let ca = middle c a in
    [(a, ab, ca); (ab, b, bc); (ca, bc, c); (ab, bc, ca)]) mesh.faces in
  { points = Array.init (Dynarray.length points) (Dynarray.get points); faces }

let boulder seed =
  let ball = subdivide (subdivide octahedron) in
  let roughened point = scale point (1.0 +. 0.6 *. fractal (add point (grey seed)) 2) in
  { ball with points = Array.map roughened ball.points }

(* ---- The landscape: a square of heights, with a hollow in the middle *)

let land_points = 49
let land_side = 24.0

let land_coordinate index =
  land_side *. (float_of_int index /. float_of_int (land_points - 1) -. 0.5)

let raw_heights () =
  grid land_points land_points (fun row column ->
    let (x, z) = (land_coordinate column, land_coordinate row) in
    let rim = smooth_step 3.5 11.0 (sqrt (x *. x +. z *. z)) in
    let hills = fractal (vector (0.21 *. x) 0.5 (0.21 *. z)) 4 in
    mix (0.3 *. hills -. 0.3) (3.0 *. hills +. 1.0 -. 0.15 *. z) rim)

let slide here column there other =
  let fall = here.(column) -. there.(other) in
  let steepest = 0.35 in
  let moved = 0.2 *. (fall -. larger (-.steepest) (smaller steepest fall)) in
  here.(column) <- here.(column) -. moved; there.(other) <- there.(other) +. moved

let crumble heights =
  for row = 0 to land_points - 2 do
    let (here, beyond) = (heights.(row), heights.(row + 1)) in
    for column = 0 to land_points - 2 do
      slide here column here (column + 1);
      slide here column beyond column
    done
  done

let lowest_neighbour (heights : float array array) row column =
  let height place = heights.(fst place).(snd place) in
  let places = [(row - 1, column); (row + 1, column); (row, column - 1); (row, column + 1)] in
  List.fold_left (fun best place -> if height place < height best then place else best) (row, column) places

let rec run_off heights row column carried =
  let here = heights.(row) in
  let is_inland = Int.min row column > 0 && Int.max row column < land_points - 1 in
  if is_inland then
    let (next_row, next_column) = lowest_neighbour heights row column in
    let fall = here.(column) -. heights.(next_row).(next_column) in
    if fall < 0.01 then here.(column) <- here.(column) +. smaller carried 0.02
    else begin
      here.(column) <- here.(column) -. 0.02 *. fall;
      run_off heights next_row next_column (carried +. 0.02 *. fall)
    end

let weathered_heights seasons =
  let (heights, chance) = (raw_heights (), seeded 7) in
  for season = 1 to seasons do
    crumble heights;
    for raindrop = 1 to 100 do
      let row = next_state chance mod land_points in
      run_off heights row (next_state chance mod land_points) 0.0
    done
  done;
  heights

let ground_at heights x z =
  let index at = (at /. land_side +. 0.5) *. float_of_int (land_points - 1) in
  let (row, column) = (int_of_float (index z), int_of_float (index x)) in
  let across line =
    mix line.(column) (line.(column + 1)) (index x -. float_of_int column) in
  let (before, behind) = (across heights.(row), across (heights.(row + 1))) in
  vector x (mix before behind (index z -. float_of_int row)) z

let land_mesh heights =
  sheet land_points land_points false (fun row column ->
    vector (land_coordinate column) (heights.(row).(column)) (land_coordinate row))

(* ---- The hierarchy of boxes, split where the surface areas say that it is cheapest *)

type hierarchy = Bunch of bounds * solid list | Split of bounds * int * hierarchy * hierarchy

let bins = 12
let largest_bunch = 3

let bin_of centres axis item =
  let (low, high) = (component centres.low axis, component centres.high axis) in
  let share = (component (centre_of item.bounds) axis -. low) /. (high -. low +. near) in
  int_of_float (share *. float_of_int bins)

let running_costs boxes counts bin_at =
  let (box, count) = (ref no_bounds, ref 0) in
  Array.init bins (fun taken ->
    box := union !box (boxes.(bin_at taken));
    count := !count + counts.(bin_at taken);
    float_of_int !count *. half_area !box)

let cheapest_split items bin =
  let (boxes, counts) = (Array.init bins (fun index -> no_bounds), Array.init bins (fun index -> 0)) in
  let _ = List.iter (fun item ->
    let index = bin item in
    boxes.(index) <- union boxes.(index) item.bounds;
    counts.(index) <- counts.(index) + 1) items in
  let from_first = running_costs boxes counts (fun taken -> taken) in
  let from_last = running_costs boxes counts (fun taken -> bins - 1 - taken) in
  let cost last = from_first.(last) +. from_last.(bins - 2 - last) in
  let rec search last best =
    if last = bins - 1 then best else search (last + 1) (if cost last < cost best then last else best) in
  search 1 0

let rec build_hierarchy items =
  let bounds = List.fold_left (fun sofar item -> union sofar item.bounds) no_bounds items in
  if List.length items <= largest_bunch then Bunch (bounds, items)
  else
    let centres = List.fold_left (fun sofar item -> including sofar (centre_of item.bounds)) no_bounds items in
    let axis = longest_axis centres in
    let last = cheapest_split items (bin_of centres axis) in
    let lower = List.filter (fun item -> bin_of centres axis item <= last) items in
    let upper = List.filter (fun item -> bin_of centres axis item > last) items in
    match (lower, upper) with
    | ([], _) | (_, []) -> Bunch (bounds, items)
    | _ -> Split (bounds, axis, build_hierarchy lower, build_hierarchy upper)

let rec measure node =
  match node with
  | Bunch _ -> (1, 1)
  | Split (_, _, lower, upper) ->
    let ((lower_count, lower_depth), (upper_count, upper_depth)) = (measure lower, measure upper) in
    (1 + lower_count + upper_count, 1 + Int.max lower_depth upper_depth)

type sighting = Nothing | Sighted of float * solid

let reach sighting =
  match sighting with | Nothing -> far | Sighted (distance, _) -> distance

let rec nearest_of items ray best =
  match items with
  | [] -> best
  | item :: others ->
    let distance = distance_to item.shape ray in
    nearest_of others ray (if distance < reach best then Sighted (distance, item) else best)

let rec nearest node ray best =
  match node with
  | Bunch (bounds, items) -> if is_crossed bounds ray (reach best) then nearest_of items ray best else best
  | Split (bounds, axis, lower, upper) ->
    if not (is_crossed bounds ray (reach best)) then best
    else if component ray.way axis >= 0.0 then nearest upper ray (nearest lower ray best)
    else nearest lower ray (nearest upper ray best)

let rec is_blocked node ray limit =
  match node with
  | Bunch (bounds, items) ->
    is_crossed bounds ray limit && List.exists (fun item -> distance_to item.shape ray < limit) items
  | Split (bounds, _, lower, upper) ->
    is_crossed bounds ray limit && (is_blocked lower ray limit || is_blocked upper ray limit)

(* ---- Light *)

type light =
  | Sun of vector * float * vector
  | Lamp of vector * float * vector

type scene = { solids : hierarchy; lights : light list; haze : float; rays : int ref }

let horizon = vector 0.75 0.7 0.65

let sky way =
  let clear = blend horizon (vector 0.2 0.35 0.7) (1.0 -. exp (-4.0 *. larger 0.0 way.y)) in
  if way.y < 0.05 then clear
  else
    let cover = fractal (vector (way.x /. way.y) 3.3 (way.z /. way.y)) 3 in
    blend clear (grey 0.9) (smooth_step 0.05 0.5 cover *. smooth_step 0.05 0.25 way.y)

let sample_light chance light point =
  match light with
  | Sun (way, least_cosine, power) -> (in_cone chance way least_cosine, far, power)
  | Lamp (centre, radius, glow) ->
    let offset = sub centre point in
    let least_cosine = sqrt (larger 0.0 (1.0 -. radius *. radius /. dot offset offset)) in
    let way = in_cone chance (normalise offset) least_cosine in
    (way, length_of offset -. radius -. near, scale glow (2.0 *. Float.pi *. (1.0 -. least_cosine)))

type contact = { point : vector; normal : vector; is_inside : bool; travelled : float }

let contact_with item ray distance =
  let point = along ray.origin ray.way distance in
  let outward = outward_normal item.shape point in
  let is_inside = dot outward ray.way > 0.0 in
  let normal = if is_inside then scale outward (-1.0) else outward in
  { point; normal; is_inside; travelled = distance }

let cast scene origin way =
  scene.rays := !(scene.rays) + 1; ray_from origin way

let direct_light scene chance contact =
  List.fold_left (fun sum light ->
    let (way, distance, power) = sample_light chance light contact.point in
    let cosine = dot way contact.normal in
    if cosine <= 0.0 || is_blocked scene.solids (cast scene contact.point way) distance then sum
    else along sum power (cosine /. Float.pi)) black scene.lights

(* ---- Scattering *)

type bounce =
  | Emitted of vector
  | Diffused of vector
  | Directed of vector * vector

let reflectance cosine index =
  let head_on = (1.0 -. index) /. (1.0 +. index) in
  let grazing = 1.0 -. cosine in
  let squared = grazing *. grazing in
  mix (head_on *. head_on) 1.0 (squared *. squared *. grazing)

let transmitted absorption distance =
  let depth = scale absorption (-.distance) in
  vector (exp depth.x) (exp depth.y) (exp depth.z)

let through_glass chance index way contact =
  let ratio = if contact.is_inside then index else 1.0 /. index in
  let cosine = 0.0 -. dot way contact.normal in
  let squared = 1.0 -. ratio *. ratio *. (1.0 -. cosine *. cosine) in
  if squared < 0.0 || uniform chance < reflectance cosine index then reflect way contact.normal
  else along (scale way ratio) contact.normal (ratio *. cosine -. sqrt squared)

let rec scatter chance material way contact =
  match material with
  | Glowing glow -> Emitted glow
  | Matte texture -> Diffused (colour_at texture contact.point)
  | Metal (texture, sharpness) ->
    let onward = in_lobe chance (reflect way contact.normal) sharpness in
    if dot onward contact.normal <= 0.0 then Emitted black
    else Directed (colour_at texture contact.point, onward)
  | Glass (index, absorption) ->
    let tint = if contact.is_inside then transmitted absorption contact.travelled else white in
    Directed (tint, through_glass chance index way contact)
  | Varnished (index, base) ->
    if uniform chance < reflectance (0.0 -. dot way contact.normal) index
    then Directed (white, reflect way contact.normal)
    else scatter chance base way contact
  | Rippled (frequency, steepness, base) ->
    let tilt = slope_of noise (scale contact.point frequency) in
    let normal = normalise (along contact.normal tilt steepness) in
    scatter chance base way (if dot normal way < 0.0 then { contact with normal = normal } else contact)

let longest_path = 8
let shortest_path = 2

let rec radiance scene chance ray depth sees_lamps =
  match nearest scene.solids ray Nothing with
  | Nothing -> sky ray.way
  | Sighted (distance, item) ->
    let contact = contact_with item ray distance in
    let surface =
      match scatter chance item.material ray.way contact with
      | Emitted glow -> if sees_lamps then glow else black
      | Directed (tint, way) -> onward scene chance contact.point way tint depth true
      | Diffused colour ->
        let direct = times colour (direct_light scene chance contact) in
        let way = diffuse_direction chance contact.normal in
        add direct (onward scene chance contact.point way colour depth false) in
    blend horizon surface (exp (-.scene.haze *. distance))

and onward scene chance point way tint depth sees =
  let survival = if depth < shortest_path then 1.0 else smaller 0.95 (luminance tint) in
  if depth = longest_path || uniform chance >= survival then black
  else times (scale tint (1.0 /. survival)) (radiance scene chance (cast scene point way) (depth + 1) sees)

(* ---- The camera *)

type camera = { eye : vector; target : vector; rightward : vector; downward : vector; aperture : float }

let aim eye target degrees aspect aperture =
  let forward = sub target eye in
  let width = 2.0 *. tan (radians degrees /. 2.0) *. length_of forward in
  let right = normalise (cross forward up) in
  let down = normalise (cross forward right) in
  {
    eye = eye; target; rightward = scale right width; downward = scale down (width /. aspect);
    aperture = aperture
  }

let camera_ray scene camera across down lens =
  let (a, b) = lens in
  let spread = camera.aperture in
  let origin = along (along camera.eye camera.rightward (a *. spread)) camera.downward (b *. spread) in
  let goal = along (along camera.target camera.rightward (across -. 0.5)) camera.downward (down -. 0.5) in
  cast scene origin (normalise (sub goal origin))

(* ---- The film *)

let film_width = 96
let film_height = 54

let strata = 2

type pixel = { colour : vector; orientation : vector; log_depth : float }

let expose scene camera row column =
  let chance = seeded (row * film_width + column) in
  let through dx dy lens =
    let across = (float_of_int column +. dx) /. float_of_int film_width in
    camera_ray scene camera across ((float_of_int row +. dy) /. float_of_int film_height) lens in
  let in_stratum index = (float_of_int index +. uniform chance) /. float_of_int strata in
  let rec gather sample sum =
    if sample = strata * strata then scale sum (1.0 /. float_of_int sample)
    else
      let dx = in_stratum (sample mod strata) in
      let dy = in_stratum (sample / strata) in
      let light = radiance scene chance (through dx dy (in_disc chance)) 0 true in
      gather (sample + 1) (add sum (lesser light (grey 12.0))) in
  let colour = gather 0 black in
  let middle = through 0.5 0.5 (0.0, 0.0) in
  match nearest scene.solids middle Nothing with
  | Nothing -> { colour; orientation = black; log_depth = log far }
  | Sighted (distance, item) ->
    let normal = (contact_with item middle distance).normal in
    { colour; orientation = normal; log_depth = log distance }

let likeness one other =
  let (turn, shade) = (sub one.orientation other.orientation, sub one.colour other.colour) in
  let step = one.log_depth -. other.log_depth in
  exp (-8.0 *. dot turn turn -. 60.0 *. step *. step -. 2.0 *. dot shade shade)

let denoise pixels stride =
  grid film_height film_width (fun row column ->
    let own = pixels.(row).(column) in
    let (sum, total) = (ref black, ref 0.0) in
    for dy = -1 to 1 do
      let line = pixels.(Int.max 0 (Int.min (film_height - 1) (row + dy * stride))) in
      for dx = -1 to 1 do
        let other = line.(Int.max 0 (Int.min (film_width - 1) (column + dx * stride))) in
        let weight = likeness own other /. float_of_int ((1 + abs dx) * (1 + abs dy)) in
        sum := along !sum other.colour weight; total := !total +. weight
      done
    done;
    { own with colour = scale !sum (1.0 /. !total) })

(* ---- Planes of one channel *)

let blank_plane () = grid film_height film_width (fun row column -> 0.0)

let plane_of pixels channel =
  Array.map (fun line -> Array.map (fun pixel -> component pixel.colour channel) line) pixels

let bell radius =
  let weights = Array.init (2 * radius + 1) (fun index ->
    let offset = 2.5 *. float_of_int (index - radius) /. float_of_int radius in
    exp (-0.5 *. offset *. offset)) in
  let total = Array.fold_left (fun sum weight -> sum +. weight) 0.0 weights in
  Array.map (fun weight -> weight /. total) weights

let add_line target source offset weight =
  for column = Int.max 0 (0 - offset) to Int.min film_width (film_width - offset) - 1 do
    target.(column) <- target.(column) +. weight *. source.(column + offset)
  done

let blur plane radius =
  let (weights, across, blurred) = (bell radius, blank_plane (), blank_plane ()) in
  for row = 0 to film_height - 1 do
    for tap = 0 to 2 * radius do
      add_line across.(row) plane.(row) (tap - radius) weights.(tap)
    done
  done;
  for row = 0 to film_height - 1 do
    for other = Int.max 0 (row - radius) to Int.min (film_height - 1) (row + radius) do
      let weight = weights.(other - row + radius) in
      add_line blurred.(row) across.(other) 0 weight
    done
  done;
  blurred

let add_bloom plane =
  let excess = Array.map (fun line -> Array.map (fun level -> larger 0.0 (level -. 1.0)) line) plane in
  List.iter (fun radius ->
    let halo = blur excess radius in
    for row = 0 to film_height - 1 do add_line plane.(row) halo.(row) 0 0.25 done) [2; 6; 18]

let exposure_for pixels =
  let add_pixel sum pixel = sum +. log (near +. luminance pixel.colour) in
  let logs = Array.fold_left (fun sum line -> Array.fold_left add_pixel sum line) 0.0 pixels in
  0.3 /. exp (logs /. float_of_int (film_width * film_height))

let displayed level =
  let toned = saturate (level *. (1.0 +. level /. 9.0) /. (1.0 +. level)) in
  if toned <= 0.0031308 then 12.92 *. toned else 1.055 *. Float.pow toned (1.0 /. 2.4) -. 0.055

let vignette row column =
  let x = float_of_int column /. float_of_int film_width -. 0.5 in
  let y = float_of_int row /. float_of_int film_height -. 0.5 in
  1.0 -. 0.6 *. (x *. x +. y *. y)

let develop raw =
  let pixels = List.fold_left denoise raw [1; 2; 4] in
  let exposure = exposure_for pixels in
  Array.init 3 (fun channel ->
    let plane = plane_of pixels channel in
    add_bloom plane;
    grid film_height film_width (fun row column ->
      displayed (exposure *. vignette row column *. plane.(row).(column))))

(* ---- The print *)

let shades = ["@"; "%"; "#"; "*"; "+"; "="; "-"; ":"; "."; " "]

let brightness planes =
  let at row column =
    let level channel = (planes.(channel).(row)).(column) in
    smooth_step 0.2 0.8 (luminance (vector (level 0) (level 1) (level 2))) in
  grid (film_height / 2) film_width (fun row column -> mix (at (2 * row) column) (at (2 * row + 1) column) 0.5)

let print_dithered levels =
  let palette = Array.of_list shades in
  let steps = float_of_int (Array.length palette - 1) in
  let hand_on row column amount =
    if row < Array.length levels && column >= 0 && column < film_width then
      let line = levels.(row) in
      line.(column) <- line.(column) +. amount /. 16.0 in
  for row = 0 to Array.length levels - 1 do
    let text = Buffer.create 16 in
    for column = 0 to film_width - 1 do
      let level = levels.(row).(column) in
      let shade = floor (saturate level *. steps +. 0.5) in
      let missed = level -. shade /. steps in
      Buffer.add_string text (palette.(int_of_float shade));
      hand_on row (column + 1) (7.0 *. missed);
      hand_on (row + 1) (column - 1) (3.0 *. missed);
      hand_on (row + 1) column (5.0 *. missed);
      hand_on (row + 1) (column + 1) missed
    done;
    print_endline ("|" ^ Buffer.contents text ^ "|")
  done

let histogram plane =
  let counts = Array.init 8 (fun bin -> 0) in
  let count level =
    let bin = Int.min 7 (int_of_float (8.0 *. level)) in
    counts.(bin) <- counts.(bin) + 1 in
  Array.iter (fun line -> Array.iter count line) plane;
  String.concat " " (List.map string_of_int (Array.to_list counts))

(* ---- The scene *)

let plain red green blue = Plain (vector red green blue)

let soil =
  let (sand, grass, rock) = (plain 0.6 0.5 0.35, plain 0.15 0.35 0.1, plain 0.35 0.32 0.3) in
  let heights = ByHeight (1.0, 1.8, grass, ByHeight (2.4, 2.9, rock, Plain (grey 0.9))) in
  Matte (Mottled (1.7, ByHeight (-0.1, 0.2, sand, heights)))

let water = Rippled (2.5, 0.08, Varnished (1.6, Matte (plain 0.03 0.1 0.14)))
let marble = Varnished (1.5, Matte (Marble (5.0, Plain (grey 0.85), plain 0.2 0.22 0.3)))
let tiles = Matte (Checks (0.55, Plain (grey 0.8), plain 0.3 0.08 0.06))
let wood = Matte (Rings (4.0, plain 0.45 0.28 0.12, plain 0.25 0.13 0.05))
let granite = Matte (Mottled (6.0, Plain (grey 0.35)))
let leaves = Matte (Mottled (4.0, plain 0.08 0.25 0.06))
let gold = Metal (plain 0.95 0.7 0.3, 200.0)
let steel = Metal (Plain (grey 0.8), 5000.0)
let green_glass = Glass (1.5, vector 0.6 0.1 0.5)

let slab material half_side bottom top =
  let corner = vector half_side top half_side in
  solid material (Block { low = vector (-.half_side) bottom (-.half_side); high = corner })

let pillar base height =
  let top = along base up height in [
    solid marble (Column (base, 0.16, height));
    solid marble (Disc (top, up, 0.26));
    solid steel (Sphere (along top up 0.2, 0.2))
  ]

let temple () =
  let pillars = Array.init 7 (fun index ->
    pillar (along (vector 0.0 0.3 0.0) (circle (share_of_turn index 7)) 1.9) 1.7) in
  let knot = in_turn [scaled_by 0.33; pitched 70.0; turned 20.0; moved_to (vector 0.0 1.6 0.0)] in
  let ring = in_turn [scaled_by 0.9; moved_to (vector 0.0 0.4 0.0)] in
  List.concat [
    [slab granite 2.6 (-0.6) 0.1; slab tiles 2.3 0.1 0.3];
    List.concat (Array.to_list pillars);
    mesh_solids gold knot (tube trefoil 0.42 72 8);
    mesh_solids wood ring (tube circle 0.12 24 6)
  ]

let monument foot =
  let shaft = Carved (Twisted (2.0, Pebble (vector 0.2 0.8 0.12, 0.04)), Ball 0.19) in
  let whole = Melded (0.15, shaft, Shifted (vector 0.0 1.05 0.0, Hoop (0.25, 0.06))) in
  let bounds = padded (including no_bounds (along foot up 0.8)) (vector 0.4 1.45 0.4) in
  solid gold (Sculpted (whole, bounds))

let tree foot size seed =
  let crown = in_turn [scaled_by (0.45 *. size); moved_to (along foot up size)] in
  solid wood (Column (along foot up (-0.2), 0.07 *. size, size)) :: mesh_solids leaves crown (boulder seed)

let scattered heights count =
  let chance = seeded 8 in
  let one index =
    let spot = scale (circle (share_of_turn index count)) (between chance 4.0 8.0) in
    let foot = ground_at heights spot.x (spot.z -. 1.0) in
    let size = between chance 0.8 1.5 in
    if foot.y > 0.1 && foot.z < 1.0 then tree foot size (float_of_int index)
    else
      let placement = in_turn [scaled_by (0.25 *. size); turned (40.0 *. size); moved_to foot] in
      mesh_solids granite placement (boulder (float_of_int index)) in
  List.concat (Array.to_list (Array.init count one))

let lights = [
  Sun (normalise (vector (-0.6) 0.55 0.45), cos (radians 1.5), vector 3.2 2.8 2.2);
  Lamp (vector 1.2 0.55 2.9, 0.15, vector 60.0 35.0 12.0)
]

let light_solids light =
  match light with
  | Sun _ -> []
  | Lamp (centre, radius, glow) -> [solid (Glowing glow) (Sphere (centre, radius))]

let everything () =
  let heights = weathered_heights 40 in
  List.concat [
    mesh_solids soil unmoved (land_mesh heights);
    [solid water (Disc (vector 0.0 (-0.12) 0.0, up, 9.0))];
    [solid green_glass (Sphere (vector (-2.2) 0.55 3.2, 0.65)); monument (vector 3.3 (-0.1) 2.4)];
    temple ();
    scattered heights 14;
    List.concat_map light_solids lights
  ]

let solids = everything ()
let scene = { solids = build_hierarchy solids; lights; haze = 0.003; rays = ref 0 }
let aspect = float_of_int film_width /. float_of_int film_height
let camera = aim (vector 1.5 2.6 9.0) (vector 0.0 1.0 0.0) 56.0 aspect 0.004
let planes = develop (grid film_height film_width (expose scene camera))

let _ =
  let (boxes, depth) = measure scene.solids in
  print_endline (Printf.sprintf "%d solids in %d boxes, %d deep" (List.length solids) boxes depth);
  print_dithered (brightness planes);
  Array.iter (fun plane -> print_endline (histogram plane)) planes

let () = Printf.printf "%d\n" !(scene.rays)
