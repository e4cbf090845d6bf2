let sentence seed =
  let buffer = Buffer.create 16 in
  for i = 0 to 199 do
    Buffer.add_string buffer (if i mod 3 = 0 then "stage" else "fixpoint");
    Buffer.add_string buffer (string_of_int (seed * i));
    Buffer.add_string buffer " "
  done;
  Buffer.contents buffer

let decorate word =
  if String.starts_with ~prefix:"stage" word then String.uppercase_ascii word
  else "<" ^ String.sub word 0 (String.length word / 2) ^ ">"

let rec scan text i sum =
  if i = String.length text then sum
  else
    let c = text.[i] in
    scan text (i + 1) (if c = ',' then sum + i else if c >= '0' && c <= '9' then sum + Char.code c else sum)

let rec rounds count sum =
  if count = 0 then sum
  else
    let words = List.map decorate (String.split_on_char ' ' (sentence count)) in
    rounds (count - 1) (scan (String.concat ", " words) 0 sum)

let () = Printf.printf "%d\n" (rounds 6000 0)
