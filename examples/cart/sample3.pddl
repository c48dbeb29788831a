; Out on a round with a box aboard. The lab's east door and the stores are shut.

(define (problem sample3)
  (:domain cart)
  (:objects
    west east - hall
    stores lab office workshop - room
    stores-door lab-west lab-east office-door workshop-door - door
    box1 box2 box3 box4 - box
    b7 b6 b5 b4 b3 b2 b1 flat - level)

  (:init
    (cart-at east) (battery b5)
    (carrying box1) (at box2 workshop) (at box3 office) (at box4 lab)
    (open lab-west) (open office-door) (open workshop-door)

    ; The same in every problem.
    (corridor dock west) (corridor west dock) (corridor west east) (corridor east west)
    (doorway stores-door west stores) (doorway lab-west west lab) (doorway lab-east east lab)
    (doorway office-door east office) (doorway workshop-door east workshop)
    (drains full b7) (drains b7 b6) (drains b6 b5) (drains b5 b4)
    (drains b4 b3) (drains b3 b2) (drains b2 b1) (drains b1 flat))

  (:goal (and
    (at box1 workshop) (at box2 office) (at box3 lab) (at box4 workshop)
    (cart-at dock))))
