; Orders arrive when the cart has just enough charge to get home.

(define (problem low-battery)
  (:domain cart)
  (:objects
    west east - hall
    stores lab office workshop - room
    stores-door lab-west lab-east office-door workshop-door - door
    box1 box2 box3 box4 - box
    b7 b6 b5 b4 b3 b2 b1 flat - level)

  (:init
    (cart-at office) (battery b3)
    (at box1 office) (at box2 lab) (at box3 stores)
    (open stores-door) (open lab-west) (open lab-east) (open office-door)

    ; The same in every problem.
    (corridor dock west) (corridor west dock) (corridor west east) (corridor east west)
    (doorway stores-door west stores) (doorway lab-west west lab) (doorway lab-east east lab)
    (doorway office-door east office) (doorway workshop-door east workshop)
    (drains full b7) (drains b7 b6) (drains b6 b5) (drains b5 b4)
    (drains b4 b3) (drains b3 b2) (drains b2 b1) (drains b1 flat))

  (:goal (and
    (at box1 stores) (at box2 office) (at box3 lab)
    (cart-at dock))))
